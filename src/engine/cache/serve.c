#include "engine/cache/serve.h"

#include "engine/cache/harvest.h"
#include "engine/cache/link.h"
#include "engine/cache/polling.h"
#include "engine/cache/profile.h"
#include "engine/cache/ring.h"
#include "engine/journal.h"

// Those that we poll come first. Once there are many, those in a system call are left to trap.
enum { FEW_POLLED = 16 };
static ARRAY(struct lane *) running;
static size_t polled;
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
    for (size_t i = 0; i < polled; i++)
        set_patience(running.items[i], polling);
}

static void swap(size_t one, size_t other)
{
    struct lane *first = running.items[one], *second = running.items[other];

    (running.items[one] = second)->place = one;
    (running.items[other] = first)->place = other;
}

static void begin_polling(struct lane *lane)
{
    swap(lane->place, polled++);
    set_patience(lane, announced);
}

static void end_polling(struct lane *lane)
{
    set_patience(lane, false);
    swap(lane->place, --polled);
}

static void leave_waiting_threads_alone(void)
{
    for (size_t i = polled; i-- && polled > FEW_POLLED;) {
        if (!lane_is_in_translated_code(running.items[i]))
            end_polling(running.items[i]);
    }
}

void serve_review(void)
{
    leave_waiting_threads_alone();
    for (size_t i = polled; i < running.count; i++) {
        if (lane_is_in_translated_code(running.items[i]))
            begin_polling(running.items[i]);
    }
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

    for (struct lane **lane = running.items; lane < running.items + polled; lane++) {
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

    for (size_t seen = 0; polled && seen < LANES_PER_POLL; seen += polled)
        served |= poll_once();
    return served;
}

uint64_t serve_improve(uint64_t now)
{
    uint64_t due = UINT64_MAX;
    const struct cache *previous = NULL;

    for (size_t i = 0; i < polled; i++) {
        struct cache *cache = running.items[i]->cache;

        if (cache != previous) {
            uint64_t its = profile_work(cache, now);

            due = its < due ? its : due;
        }
        previous = cache;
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
    if (polled > 2 * FEW_POLLED && polled % FEW_POLLED == 0)
        leave_waiting_threads_alone();
    lane->place = running.count;
    ARRAY_PUSH(running, lane);
    // The driver is about to poll, since it has just had a stop.
    serve_announce(serve_is_worthwhile());
    begin_polling(lane);
}

void serve_remove(struct lane *lane)
{
    struct passages written = ring_take(lane);

    if (lane->place < running.count && running.items[lane->place] == lane) {
        if (lane->place < polled)
            swap(lane->place, --polled);
        swap(lane->place, --running.count);
    }
    journal_passages(lane->thread, written.words, written.count, written.has_times);
}
