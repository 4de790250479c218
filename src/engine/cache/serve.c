#include "engine/cache/serve.h"

#include "engine/cache/harvest.h"
#include "engine/cache/link.h"
#include "engine/cache/polling.h"
#include "engine/cache/profile.h"
#include "engine/cache/ring.h"
#include "engine/journal.h"

static ARRAY(struct lane *) running;
static bool announced;

bool serve_is_worthwhile(void)
{
    return running.count && polling_pays();
}

static void set_patience(struct lane *lane, bool patient)
{
    __atomic_store_n(&lane->memory->patience, patient, __ATOMIC_RELAXED);
}

void serve_announce(bool polling)
{
    if (announced == polling)
        return;
    announced = polling;
    ARRAY_FOR_EACH(lane, running)
        set_patience(*lane, polling);
}

size_t serve_count(void)
{
    return running.count;
}

bool serve_is_polling(void)
{
    return announced;
}

uint64_t serve_request(struct lane *lane)
{
    struct cache *cache = lane->cache;
    struct exit *exit = cache_requested_exit(cache, lane->memory->request);

    if (!link_has_room(cache))
        return 0;
    return cache->arena.address +
           (exit ? link_exit(cache, exit) : link_lookup(cache, lane->memory->target));
}

static bool poll_once(void)
{
    bool served = false;

    ARRAY_FOR_EACH(lane, running) {
        uint64_t *answer = &(*lane)->memory->answer;

        if (__atomic_load_n(answer, __ATOMIC_ACQUIRE) != ANSWER_AWAITED)
            continue;

        uint64_t address = serve_request(*lane);
        if (!address) {
            set_patience(*lane, false); // making room takes a stopped thread
            continue;
        }

        struct passages full = ring_is_full(*lane) ? ring_turn(*lane) : (struct passages){0};
        __atomic_store_n(answer, address, __ATOMIC_RELEASE);
        journal_passages((*lane)->thread, full.words, full.count, full.has_times);
        polling_note_answer();
        served = true;
    }
    return served;
}

bool serve_poll(void)
{
    enum { LANES_PER_POLL = 64 };
    bool served = false;

    for (size_t seen = 0; running.count && seen < LANES_PER_POLL; seen += running.count)
        served |= poll_once();
    return served;
}

uint64_t serve_improve(uint64_t now)
{
    uint64_t due = UINT64_MAX;
    const struct cache *previous = NULL;

    ARRAY_FOR_EACH(lane, running) {
        if ((*lane)->cache != previous) {
            uint64_t its = profile_work((*lane)->cache, now);

            due = its < due ? its : due;
        }
        previous = (*lane)->cache;
    }
    return due;
}

void serve_drain(void)
{
    ARRAY_FOR_EACH(lane, running) {
        struct passages written = ring_take(*lane);

        journal_passages((*lane)->thread, written.words, written.count, written.has_times);
    }
}

uint64_t serve_estimate(const struct xtrace_insn **where)
{
    uint64_t total = 0;

    ARRAY_FOR_EACH(lane, running)
        total += harvest_estimate(*lane, where);
    return total;
}

void serve_add(struct lane *lane)
{
    lane->memory->answer = 0;
    ring_init(lane);
    ARRAY_PUSH(running, lane);
    // The driver is about to poll, since it has just had a stop.
    serve_announce(serve_is_worthwhile());
    set_patience(lane, announced);
}

void serve_remove(struct lane *lane)
{
    struct passages written = ring_take(lane);

    ARRAY_REMOVE(running, lane);
    journal_passages(lane->thread, written.words, written.count, written.has_times);
}
