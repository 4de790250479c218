#include "engine/driver/waiter.h"

#include "util/array.h"
#include "util/clock.h"

enum { FEW_THREADS = 200, CROWD = 32, REST_PER_SEARCH = 6 };

void waiter_expect(struct waiter *waiter, pid_t tid)
{
    for (size_t i = 0; i < COUNT_OF(waiter->likely); i++) {
        if (waiter->likely[i] == tid)
            return;
    }
    waiter->likely[waiter->next_likely++ % COUNT_OF(waiter->likely)] = tid;
}

bool waiter_next(struct waiter *waiter, struct stop *stop, size_t threads, bool block)
{
    waiter->has_put_off = false;
    if (threads <= FEW_THREADS)
        return stop_next(stop, block);
    for (size_t i = 0; i < COUNT_OF(waiter->likely); i++) {
        if (waiter->likely[i] > 0 && stop_next_of(waiter->likely[i], stop))
            return true;
    }

    uint64_t began = clock_now();
    waiter->has_put_off = began < waiter->next_search;
    if (waiter->has_put_off)
        return false;
    if (stop_next(stop, false)) {
        waiter_expect(waiter, stop->tid);
        return true;
    }

    uint64_t now = clock_now(), rest = (now - began) * REST_PER_SEARCH;
    waiter->next_search = now + (rest < 10 * MILLISECOND ? rest : 10 * MILLISECOND);
    return false;
}

bool waiter_finds_crowd(size_t stopped, size_t threads)
{
    return threads > FEW_THREADS && stopped == CROWD;
}

size_t waiter_ask_each(const struct map *threads, struct stop *stops, size_t room)
{
    size_t count = 0;

    MAP_FOR_EACH(entry, threads)
        count += count < room && stop_next_of((pid_t)entry->key, &stops[count]);
    return count;
}

uint64_t waiter_patience(const struct waiter *waiter)
{
    uint64_t now = clock_now();

    if (!waiter->has_put_off)
        return UINT64_MAX;
    return waiter->next_search > now ? waiter->next_search - now : 0;
}
