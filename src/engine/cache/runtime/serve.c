#include "engine/cache/runtime/serve.h"

#include "engine/cache/runtime/answers.h"
#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/runtime/count_reader.h"
#include "engine/cache/runtime/polling.h"
#include "engine/cache/runtime/profile.h"
#include "engine/cache/runtime/ring.h"
#include "util/clock.h"

// Once there are many threads, those in a system call are left to trap.
enum { FEW_POLLED = 16 };

bool serve_is_worthwhile(struct server *server)
{
    return server->running.count && polling_pays(&server->polling);
}

static void set_patience(struct thread_context *context, bool patient)
{
    __atomic_store_n(&context->memory->patience, patient, __ATOMIC_RELAXED);
}

void serve_announce(struct server *server, bool polling)
{
    if (server->is_polling == polling)
        return;
    server->is_polling = polling;
    for (size_t i = 0; i < server->polled; i++)
        set_patience(server->running.items[i], polling);
}

static void swap(struct server *server, size_t one, size_t other)
{
    struct thread_context *first = server->running.items[one],
                          *second = server->running.items[other];

    (server->running.items[one] = second)->place = one;
    (server->running.items[other] = first)->place = other;
}

static void begin_polling(struct server *server, struct thread_context *context)
{
    swap(server, context->place, server->polled++);
    set_patience(context, server->is_polling);
}

static void end_polling(struct server *server, struct thread_context *context)
{
    set_patience(context, false);
    swap(server, context->place, --server->polled);
}

static void leave_waiting_threads_alone(struct server *server)
{
    for (size_t i = server->polled; i-- && server->polled > FEW_POLLED;) {
        if (!context_is_in_translated_code(server->running.items[i]))
            end_polling(server, server->running.items[i]);
    }
}

void serve_review(struct server *server)
{
    leave_waiting_threads_alone(server);
    for (size_t i = server->polled; i < server->running.count; i++) {
        if (context_is_in_translated_code(server->running.items[i]))
            begin_polling(server, server->running.items[i]);
    }
}

// Path records can leave us no idle time for the profile, though hot paths would make them fewer.
static void keep_profile_going(struct cache *cache, size_t words_delivered)
{
    enum { WORDS_PER_TURN = 1024 };

    for (size_t turns = words_delivered / WORDS_PER_TURN; turns; turns--) {
        uint64_t now = clock_now();

        if (profile_work(cache, now) > now)
            return;
    }
}

// The thread runs on while its path records are delivered.
static void give_answer(struct thread_context *context, uint64_t address, bool is_stopped)
{
    struct ring_records written = ring_collect(context);

    __atomic_store_n(&context->memory->answer, address, __ATOMIC_RELEASE);
    if (is_stopped)
        thread_go_on(context->thread, PTRACE_CONT, 0);
    ring_deliver(context, written);
    keep_profile_going(context->cache, written.count);
}

static bool poll_once(struct server *server)
{
    bool served = false;

    for (struct thread_context **context = server->running.items;
         context < server->running.items + server->polled; context++) {
        uint64_t *answer = &(*context)->memory->answer;

        if (__atomic_load_n(answer, __ATOMIC_ACQUIRE) != ANSWER_AWAITED)
            continue;

        uint64_t address = answer_for(*context);
        if (!address) {
            set_patience(*context, false); // making room takes a stopped thread
            continue;
        }

        give_answer(*context, address, false);
        polling_note_answer(&server->polling);
        served = true;
    }
    return served;
}

static void note_if_impatient(const struct thread_context *context)
{
    if (context->memory->patience && !sink_takes_records(context->cache->run->sink))
        polling_note_timeout(&context->cache->run->server->polling);
}

// The driver is about to poll, since it has just had a stop.
static void poll_after_stop(struct server *server, struct thread_context *context)
{
    serve_announce(server, serve_is_worthwhile(server));
    if (context->place >= server->polled)
        begin_polling(server, context);
}

bool serve_stopped(struct thread_context *context)
{
    const struct translator *translator = &context->cache->translator;
    // The models' request for room has a trap of its own, which is no place to go on from.
    bool is_asking =
        context->memory->answer == ANSWER_AWAITED && context->memory->request != REQUEST_ROOM;
    uint64_t address = is_asking ? answer_for(context) : 0;

    if (!address || address == translator->arena.address + translator->routines.call_refused)
        return false;
    note_if_impatient(context);
    poll_after_stop(context->cache->run->server, context);
    context->memory->is_resuming = true;
    give_answer(context, address, true);
    return true;
}

void serve_late(struct thread_context *context)
{
    note_if_impatient(context);
    if (context->memory->answer == ANSWER_AWAITED && context->memory->request != REQUEST_SYSCALL)
        answer_for(context);
}

bool serve_poll(struct server *server)
{
    enum { CONTEXTS_PER_POLL = 64 };
    bool served = false;

    for (size_t seen = 0; server->polled && seen < CONTEXTS_PER_POLL; seen += server->polled)
        served |= poll_once(server);
    return served;
}

uint64_t serve_improve(struct server *server, uint64_t now)
{
    uint64_t due = UINT64_MAX;
    const struct cache *previous = NULL;

    for (size_t i = 0; i < server->polled; i++) {
        struct cache *cache = server->running.items[i]->cache;

        if (cache != previous) {
            uint64_t its = profile_work(cache, now);

            due = its < due ? its : due;
        }
        previous = cache;
    }
    return due;
}

void serve_drain(struct server *server)
{
    ARRAY_FOR_EACH(context, server->running) {
        struct ring_records written = ring_take(*context);

        ring_deliver(*context, written);
    }
}

uint64_t serve_estimate(struct server *server, const struct xtrace_insn **where)
{
    uint64_t total = 0;

    ARRAY_FOR_EACH(context, server->running)
        total += count_reader_estimate(*context, where);
    return total;
}

void serve_add(struct thread_context *context)
{
    struct server *server = context->cache->run->server;

    context->memory->answer = context->memory->is_resuming = 0;
    context->memory->clock = context->thread->path_log.clock;
    ring_init(context);
    if (server->polled > 2 * FEW_POLLED && server->polled % FEW_POLLED == 0)
        leave_waiting_threads_alone(server);
    context->place = server->running.count;
    ARRAY_PUSH(server->running, context);
    poll_after_stop(server, context);
}

void serve_remove(struct thread_context *context)
{
    struct server *server = context->cache->run->server;
    struct ring_records written = ring_take(context);

    if (context->place < server->running.count &&
        server->running.items[context->place] == context) {
        if (context->place < server->polled)
            swap(server, context->place, --server->polled);
        swap(server, context->place, --server->running.count);
        context->thread->path_log.clock = context->memory->clock;
    }
    ring_deliver(context, written);
}

void server_finish(struct server *server)
{
    ARRAY_FINISH(server->running);
    spares_finish(&server->spares);
}
