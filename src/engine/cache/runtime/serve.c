#include "engine/cache/runtime/serve.h"

#include "engine/cache/runtime/count_reader.h"
#include "engine/cache/runtime/link.h"
#include "engine/cache/runtime/polling.h"
#include "engine/cache/runtime/profile.h"
#include "engine/cache/runtime/ring.h"
#include "engine/task/path_log.h"

// Those that we poll come first. Once there are many, those in a system call are left to trap.
enum { FEW_POLLED = 16 };
static ARRAY(struct thread_context *) running;
static size_t polled;
static bool announced;

bool serve_is_worthwhile(void)
{
    return running.count && polling_pays();
}

static void set_patience(struct thread_context *context, bool patient)
{
    __atomic_store_n(&context->memory->patience, patient, __ATOMIC_RELAXED);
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
    struct thread_context *first = running.items[one], *second = running.items[other];

    (running.items[one] = second)->place = one;
    (running.items[other] = first)->place = other;
}

static void begin_polling(struct thread_context *context)
{
    swap(context->place, polled++);
    set_patience(context, announced);
}

static void end_polling(struct thread_context *context)
{
    set_patience(context, false);
    swap(context->place, --polled);
}

static void leave_waiting_threads_alone(void)
{
    for (size_t i = polled; i-- && polled > FEW_POLLED;) {
        if (!context_is_in_translated_code(running.items[i]))
            end_polling(running.items[i]);
    }
}

void serve_review(void)
{
    leave_waiting_threads_alone();
    for (size_t i = polled; i < running.count; i++) {
        if (context_is_in_translated_code(running.items[i]))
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

uint64_t serve_request(struct thread_context *context)
{
    struct cache *cache = context->cache;
    struct exit *exit = cache_requested_exit(cache, context->memory->request);

    if (!link_has_room(cache))
        return 0;
    return cache->arena.address +
           (exit ? link_exit(cache, exit) : link_lookup(cache, context->memory->target));
}

static bool poll_once(void)
{
    bool served = false;

    for (struct thread_context **context = running.items; context < running.items + polled;
         context++) {
        uint64_t *answer = &(*context)->memory->answer;

        if (__atomic_load_n(answer, __ATOMIC_ACQUIRE) != ANSWER_AWAITED)
            continue;

        uint64_t address = serve_request(*context);
        if (!address) {
            set_patience(*context, false); // making room takes a stopped thread
            continue;
        }

        struct ring_records full =
            ring_is_full(*context) ? ring_turn(*context) : (struct ring_records){0};
        __atomic_store_n(answer, address, __ATOMIC_RELEASE);
        path_log_records((*context)->thread, full.words, full.count, full.has_times);
        polling_note_answer();
        served = true;
    }
    return served;
}

bool serve_poll(void)
{
    enum { CONTEXTS_PER_POLL = 64 };
    bool served = false;

    for (size_t seen = 0; polled && seen < CONTEXTS_PER_POLL; seen += polled)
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
    ARRAY_FOR_EACH(context, running) {
        struct ring_records written = ring_take(*context);

        path_log_records((*context)->thread, written.words, written.count, written.has_times);
    }
}

uint64_t serve_estimate(const struct xtrace_insn **where)
{
    uint64_t total = 0;

    ARRAY_FOR_EACH(context, running)
        total += count_reader_estimate(*context, where);
    return total;
}

void serve_add(struct thread_context *context)
{
    context->memory->answer = 0;
    ring_init(context);
    if (polled > 2 * FEW_POLLED && polled % FEW_POLLED == 0)
        leave_waiting_threads_alone();
    context->place = running.count;
    ARRAY_PUSH(running, context);
    // The driver is about to poll, since it has just had a stop.
    serve_announce(serve_is_worthwhile());
    begin_polling(context);
}

void serve_remove(struct thread_context *context)
{
    struct ring_records written = ring_take(context);

    if (context->place < running.count && running.items[context->place] == context) {
        if (context->place < polled)
            swap(context->place, --polled);
        swap(context->place, --running.count);
    }
    path_log_records(context->thread, written.words, written.count, written.has_times);
}
