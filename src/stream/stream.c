#include "stream/stream.h"

#include "stream/batch.h"
#include "stream/ledger.h"

#define ACCESS_KINDS                                                      \
    (XTRACE_WANTS(XTRACE_EVENT_READ) | XTRACE_WANTS(XTRACE_EVENT_WRITE) | \
     XTRACE_WANTS(XTRACE_EVENT_PREFETCH))

struct stream {
    struct stream_options options;
    uint32_t wants;
    enum detail detail;
    enum sink_wish wish;
    struct map accounts; // by thread number
    struct planner planner;
    struct ledger ledger;
    struct batch batch;
};

static unsigned roles_of(void *user, const struct route_leg *leg)
{
    (void)user;
    (void)leg;
    return 0;
}

static enum detail detail_for(const struct stream *stream)
{
    if (stream->options.tap || stream->wants & ACCESS_KINDS)
        return DETAIL_ADDRESSES;
    if (stream->wants & XTRACE_WANTS(XTRACE_EVENT_INSTRUCTION))
        return DETAIL_PATH;
    return stream->wants ? DETAIL_PROBES : DETAIL_TALLIES;
}

struct stream *stream_create(const struct stream_options *options)
{
    struct stream *stream = xcalloc(1, sizeof *stream);

    stream->options = *options;
    stream->wants = core_wants(options->core);
    for (size_t i = 0; i < options->listener_count; i++)
        stream->wants |= options->listeners[i].wants;
    stream->detail = detail_for(stream);
    stream->planner = (struct planner){.wants = stream->wants,
                                       .filter = core_options(options->core)->filter,
                                       .roles = roles_of,
                                       .user = stream};
    stream->ledger.core = stream->batch.core = options->core;
    stream->batch.listeners = options->listeners;
    stream->batch.listener_count = options->listener_count;
    return stream;
}

void stream_expect_all_passages(struct stream *stream)
{
    if (stream->detail < DETAIL_PATH)
        stream->detail = DETAIL_PATH;
}

static struct account *account_of(struct stream *stream, const struct xtrace_thread *thread)
{
    struct account *account = map_get(&stream->accounts, thread->number);

    if (!account) {
        account = xcalloc(1, sizeof *account);
        account->thread = thread;
        map_put(&stream->accounts, thread->number, account);
    }
    return account;
}

static void take(struct stream *stream, struct piece *piece, const uint64_t *passage)
{
    ledger_count(&stream->ledger, piece);
    if (!(piece->roles & ROLE_WORK)) {
        batch_add_piece(&stream->batch, piece, passage);
        return;
    }

    uint64_t work = passage[piece->first->work];
    if (piece->first->insn->op->repeats) {
        piece->recent.work += work;
        piece->recent.idle += !work && !piece_is_unfinished(piece);
        batch_add_rounds(&stream->batch, piece, passage, 0, work,
                         core_options(stream->options.core)->rep_each);
    } else {
        piece->recent.work += __builtin_popcountll(work);
        batch_add_lanes(&stream->batch, piece, passage);
    }
}

static void end_delivery(struct stream *stream)
{
    const struct sink *tap = stream->options.tap;

    batch_flush(&stream->batch);
    if (stream->batch.failed)
        stream->wish = SINK_RELEASE;
    if (tap && tap->wish && *tap->wish)
        stream->wish = *tap->wish;
}

static void on_passages(void *user, const struct xtrace_thread *thread, const uint64_t *words,
                        size_t count, bool stepped)
{
    struct stream *stream = user;
    const struct sink *tap = stream->options.tap;
    const struct route *route;

    if (tap)
        tap->passages(tap->user, thread, words, count, stepped);
    if (stream->detail < DETAIL_PATH)
        return;
    stream->batch.thread = thread;
    ledger_turn_to(&stream->ledger, account_of(stream, thread), stepped);
    for (const uint64_t *at = words; (route = route_of(at, words + count)); at += route->words) {
        const struct plan *plan = stream->planner.plans.items + route->number;

        if (route->number >= stream->planner.plans.count || !plan->pieces)
            plan = planner_make(&stream->planner, route->number);

        struct piece *piece = plan->pieces;
        do {
            if (piece->weight)
                take(stream, piece, at);
        } while (!piece++->ends_route);
    }
    end_delivery(stream);
}

static void announce(struct stream *stream, enum xtrace_event_kind kind)
{
    if (stream->wants & XTRACE_WANTS(kind))
        batch_add(&stream->batch, (struct xtrace_event){.kind = kind});
}

static void on_notice(void *user, const struct notice *notice)
{
    struct stream *stream = user;
    const struct sink *tap = stream->options.tap;

    if (tap)
        tap->notice(tap->user, notice);
    stream->batch.thread = notice->thread;
    if (notice->kind == NOTICE_THREAD_START)
        announce(stream, XTRACE_EVENT_THREAD_START);
    if (notice->kind == NOTICE_THREAD_END || notice->kind == NOTICE_EXEC)
        ledger_settle(&stream->ledger, account_of(stream, notice->thread));
    if (notice->kind == NOTICE_THREAD_END)
        announce(stream, XTRACE_EVENT_THREAD_END);
    end_delivery(stream);
}

static void on_tally(void *user, const struct xtrace_tally *tally, bool stepped)
{
    core_tally(((struct stream *)user)->options.core, tally, stepped);
}

struct sink stream_sink(struct stream *stream)
{
    return (struct sink){
        .user = stream,
        .tally = on_tally,
        .detail = stream->detail,
        .passages = on_passages,
        .notice = on_notice,
        .wish = &stream->wish,
    };
}

bool stream_conclude(struct stream *stream)
{
    MAP_FOR_EACH(entry, &stream->accounts)
        ledger_settle(&stream->ledger, entry->value);
    return true;
}

bool stream_failed(const struct stream *stream)
{
    return stream->batch.failed;
}

void stream_destroy(struct stream *stream)
{
    stream_conclude(stream);
    MAP_FOR_EACH(entry, &stream->accounts)
        free(entry->value);
    map_finish(&stream->accounts);
    ledger_finish(&stream->ledger);
    planner_finish(&stream->planner);
    free(stream);
}
