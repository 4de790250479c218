#include "stream/stream.h"

#include "core/wants.h"
#include "stream/follow.h"
#include "stream/places.h"
#include "stream/verdict.h"

struct stream {
    struct core *core;
    uint32_t wants;
    enum detail detail;
    enum sink_wish wish;
    void (*progress)(uint64_t instructions, const struct xtrace_insn *where);
    const struct route *latest;     // one that was passed lately, or NULL
    struct map followers, families; // by the numbers of threads and of processes
    struct splicer unfiltered;      // has the tap, if there is no filter for it to come after
    bool tap_only;
    struct pipeline pipeline;
};

static enum detail detail_for(const struct stream_options *options,
                              const struct selection *selection, uint32_t wants)
{
    if (options->tap || wants & WANTS_ACCESSES)
        return DETAIL_ADDRESSES;
    if (wants & WANTS_INSTRUCTIONS || selection_is_partial(selection))
        return DETAIL_PATH;
    return wants ? DETAIL_PROBES : DETAIL_TALLIES;
}

struct stream *stream_create(const struct stream_options *options)
{
    static const struct selection everything;
    const struct selection *selection = options->selection ? options->selection : &everything;
    const struct core_options *counting = core_options(options->core);
    struct stream *stream = xcalloc(1, sizeof *stream);
    struct pipeline *pipeline = &stream->pipeline;

    stream->core = options->core;
    stream->progress = options->progress;
    stream->wants = core_wants(options->core);
    for (size_t i = 0; i < options->listener_count; i++)
        stream->wants = wants_join(stream->wants, options->listeners[i].wants);
    stream->detail = detail_for(options, selection, stream->wants);

    pipeline->selection = selection;
    pipeline->rep_each = counting->rep_each;
    pipeline->window = window_at(WINDOW_AHEAD, selection);
    pipeline->landmarks = (struct landmarks){
        .selection = selection,
        .syncs = stream->wants & WANTS_SYNCS,
        .times = stream->wants & XTRACE_WANTS_TIMES,
        .for_any = options->tap,
    };
    pipeline->planner = (struct planner){
        .wants = stream->wants, .filter = counting->filter, .landmarks = &pipeline->landmarks};
    pipeline->ledger.core = stream->detail >= DETAIL_PATH ? options->core : NULL;
    pipeline->batch.core = options->core;
    if (stream->wants & XTRACE_WANTS_NEW_LINES && !(stream->wants & WANTS_INSTRUCTIONS))
        pipeline->batch.sieve = xcalloc(1, sizeof *pipeline->batch.sieve);
    pipeline->batch.listeners = options->listeners;
    pipeline->batch.listener_count = options->listener_count;
    if (selection_is_partial(selection) || code_filter_is_set(counting->filter))
        pipeline->splicer.tap = options->tap;
    else
        stream->unfiltered.tap = options->tap;
    stream->tap_only = options->tap_only;
    return stream;
}

void stream_expect_all_passages(struct stream *stream)
{
    if (stream->detail < DETAIL_PATH)
        stream->detail = DETAIL_PATH;
    stream->pipeline.ledger.core = stream->core;
}

// A new process takes after its parent's, if that is not NULL.
static struct family *family_of(struct stream *stream, const struct xtrace_process *process,
                                const struct follower *parent)
{
    struct family *family = map_get(&stream->families, process->number);

    if (family)
        return family;
    family = xcalloc(1, sizeof *family);
    family->unmarked = parent ? parent->family->unmarked : stream->pipeline.selection->marks;
    if (parent)
        suspended_copy(&family->suspended, &parent->family->suspended);
    map_put(&stream->families, process->number, family);
    return family;
}

// Puts the thread at the bottom of a fresh stack.
static void reset_frames(const struct stream *stream, struct follower *follower, uint64_t top)
{
    ARRAY_FINISH(follower->stacks.outer);
    follower->stacks = (struct stacks){
        .inside = !stream->pipeline.selection->functions.count,
        .current.top = top,
        .suspended = &follower->family->suspended,
    };
    follower->go = (struct go_thread){.parked = &follower->family->parked};
    follower->outside_seen = follower->family->outside.total;
    follower->calls.count = 0;
    follower->resolver = NULL;
}

static struct follower *follower_of(struct stream *stream, const struct xtrace_thread *thread,
                                    const struct follower *parent)
{
    struct follower *follower = map_get(&stream->followers, thread->number);

    if (follower)
        return follower;
    follower = xcalloc(1, sizeof *follower);
    follower->account.thread = thread;
    follower->family = family_of(stream, thread->process, parent);
    reset_frames(stream, follower, 0);
    map_put(&stream->followers, thread->number, follower);
    return follower;
}

static void destroy_follower(struct follower *follower)
{
    ARRAY_FINISH(follower->stacks.outer);
    ARRAY_FINISH(follower->tag_passage);
    free(follower);
}

static void begin_delivery(struct stream *stream, struct follower *follower, bool stepped)
{
    struct pipeline *pipeline = &stream->pipeline;

    ledger_turn_to(&pipeline->ledger, &follower->account, stepped);
    if (pipeline->batch.sieve)
        sieve_turn_to(pipeline->batch.sieve, follower->account.thread);
    pipeline->batch.thread = pipeline->splicer.thread = stream->unfiltered.thread =
        follower->account.thread;
    pipeline->splicer.stepped = stream->unfiltered.stepped = follower->stepped = stepped;
}

static void end_delivery(struct stream *stream)
{
    struct pipeline *pipeline = &stream->pipeline;

    batch_flush(&pipeline->batch);
    splicer_flush(&pipeline->splicer);
    splicer_flush(&stream->unfiltered);
    if (stream_failed(stream))
        stream->wish = SINK_RELEASE;
    else if (pipeline->window.phase == WINDOW_PASSED)
        stream->wish = pipeline->selection->kill_at_limit ? SINK_KILL : SINK_RELEASE;
}

static void on_passages(void *user, const struct xtrace_thread *thread, const uint64_t *words,
                        size_t count, bool stepped)
{
    struct stream *stream = user;
    struct follower *follower = follower_of(stream, thread, NULL);

    stream->latest = route_of(words, words + count);
    begin_delivery(stream, follower, stepped);
    if (stream->unfiltered.tap && count)
        splicer_add_passages(&stream->unfiltered, words, count);
    if (stream->tap_only && stream->unfiltered.tap)
        stream->pipeline.instructions = *stream->unfiltered.tap->instructions;
    else if (stream->pipeline.window.phase != WINDOW_PASSED)
        follow_passages(&stream->pipeline, follower, words, count);
    end_delivery(stream);
}

// Delivers all that the thread has done so far.
static void settle(struct stream *stream, struct follower *follower)
{
    begin_delivery(stream, follower, follower->stepped);
    follow_break(&stream->pipeline, follower);
    end_delivery(stream);
    ledger_settle(&stream->pipeline.ledger, &follower->account);
}

static void announce(struct stream *stream, const struct xtrace_thread *thread,
                     enum xtrace_event_kind kind)
{
    stream->pipeline.batch.thread = thread;
    if (stream->wants & XTRACE_WANTS(kind))
        batch_add(&stream->pipeline.batch, (struct xtrace_event){.kind = kind});
    end_delivery(stream);
}

static void start_thread(struct stream *stream, const struct notice *notice)
{
    const struct follower *parent =
        notice->parent ? map_get(&stream->followers, notice->parent->number) : NULL;
    struct follower *follower = follower_of(stream, notice->thread, parent);

    reset_frames(stream, follower, notice->stack);
    if (parent && parent != follower && !notice->stack)
        stacks_inherit(&follower->stacks, &parent->stacks);
}

static void end_thread(struct stream *stream, struct follower *follower)
{
    const struct xtrace_thread *thread = follower->account.thread;

    settle(stream, follower);
    announce(stream, thread, XTRACE_EVENT_THREAD_END);
    map_remove(&stream->followers, thread->number);
    destroy_follower(follower);
}

static void begin_image(struct stream *stream, struct follower *follower, uint64_t top)
{
    settle(stream, follower);
    reset_frames(stream, follower, top);
    suspended_finish(&follower->family->suspended);
    parked_goroutines_finish(&follower->family->parked);
}

static void on_notice(void *user, const struct notice *notice)
{
    struct stream *stream = user;
    struct splicer *splicer =
        stream->unfiltered.tap ? &stream->unfiltered : &stream->pipeline.splicer;

    if (notice->kind == NOTICE_THREAD_START)
        start_thread(stream, notice);

    struct follower *follower = follower_of(stream, notice->thread, NULL);
    if (notice->kind == NOTICE_THREAD_END)
        end_thread(stream, follower);
    else if (notice->kind == NOTICE_EXEC)
        begin_image(stream, follower, notice->stack);
    else if (notice->kind == NOTICE_HANDLER && stream->pipeline.selection->functions.count)
        follow_into_handler(follower, notice->stack);

    places_note(notice);
    if (splicer->tap && !splicer->failed)
        splicer->failed = !splicer->tap->notice(splicer->tap->user, notice);
    if (notice->kind == NOTICE_THREAD_START)
        announce(stream, notice->thread, XTRACE_EVENT_THREAD_START);
    end_delivery(stream);
}

static void on_tally(void *user, const struct xtrace_tally *tally, bool stepped)
{
    core_tally(((struct stream *)user)->core, tally, stepped);
}

static void on_sum(void *user, const struct xtrace_tally *tally, bool stepped)
{
    core_sum(((struct stream *)user)->core, tally, stepped);
}

static void on_retire(void *user, const struct xtrace_insn *insn)
{
    core_retire(((struct stream *)user)->core, insn);
}

static void on_progress(void *user, uint64_t instructions, const struct xtrace_insn *where)
{
    const struct stream *stream = user;

    if (stream->detail >= DETAIL_PATH)
        stream->progress(stream->pipeline.instructions,
                         stream->latest ? stream->latest->legs->insn : NULL);
    else
        stream->progress(instructions, where);
}

static unsigned probes_for(void *user, const struct xtrace_insn *insn)
{
    return landmarks_probes(&((struct stream *)user)->pipeline.landmarks, insn);
}

struct sink stream_sink(struct stream *stream)
{
    return (struct sink){
        .user = stream,
        .tally = on_tally,
        .sum = core_takes_sums(stream->core) ? on_sum : NULL,
        .retire = stream->detail == DETAIL_TALLIES && !core_keeps_records(stream->core) ? on_retire
                                                                                        : NULL,
        .progress = stream->progress ? on_progress : NULL,
        .detail = stream->detail,
        .probes = probes_for,
        .passages = on_passages,
        .notice = on_notice,
        .wish = &stream->wish,
    };
}

bool stream_conclude(struct stream *stream)
{
    MAP_FOR_EACH(entry, &stream->followers)
        settle(stream, entry->value);
    return stream_failed(stream) || verdict_give(&stream->pipeline);
}

bool stream_has_killed(const struct stream *stream)
{
    return stream->wish == SINK_KILL;
}

bool stream_failed(const struct stream *stream)
{
    return stream->pipeline.batch.failed || stream->pipeline.splicer.failed ||
           stream->unfiltered.failed;
}

void stream_destroy(struct stream *stream)
{
    struct pipeline *pipeline = &stream->pipeline;

    pipeline->ledger.core = NULL;
    MAP_FOR_EACH(entry, &stream->followers) {
        ledger_settle(&pipeline->ledger, &((struct follower *)entry->value)->account);
        destroy_follower(entry->value);
    }
    MAP_FOR_EACH(entry, &stream->families) {
        struct family *family = entry->value;

        suspended_finish(&family->suspended);
        parked_goroutines_finish(&family->parked);
    }
    map_finish(&stream->followers);
    map_finish_and_free(&stream->families);
    ledger_finish(&pipeline->ledger);
    planner_finish(&pipeline->planner);
    landmarks_finish(&pipeline->landmarks);
    places_finish();
    free(pipeline->batch.sieve);
    free(stream);
}
