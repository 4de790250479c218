#include "recording/recorder.h"

#include "recording/run_facts.h"
#include "recording/slice.h"
#include "recording/write_code.h"
#include "recording/write_threads.h"

struct recorder {
    struct tap tap;
    struct scribe scribe;
    struct code_writer code;
    struct thread_writer threads;
    struct slicer slicer;
};

static bool on_passages(void *user, const struct xtrace_thread *thread, const uint64_t *words,
                        size_t count, bool stepped)
{
    struct recorder *recorder = user;
    struct scribe *scribe = &recorder->scribe;
    const uint64_t *end = words + count;

    write_thread(&recorder->threads, scribe, thread);
    while ((words = scribe_passages(scribe, thread->number, stepped, words, end)) < end)
        write_route(&recorder->code, scribe, all_routes.items[*words]);
    return !scribe->failed;
}

static bool on_part(void *user, const struct xtrace_thread *thread, const uint64_t *passage,
                    size_t first_leg, size_t end_leg, uint64_t first_round, uint64_t end_round,
                    bool stepped)
{
    struct slicer *slicer = &((struct recorder *)user)->slicer;
    const struct route *route =
        slice(slicer, passage, (struct portion){first_leg, end_leg, first_round, end_round});

    return on_passages(user, thread, slicer->passage, route->words, stepped);
}

static bool on_notice(void *user, const struct notice *notice)
{
    struct recorder *recorder = user;

    write_notice(&recorder->threads, &recorder->scribe, &recorder->code.names, notice);
    // The program runs: from now on the file is a recording of it, however xtrace ends.
    if (!recorder->scribe.outlet->begun)
        scribe_flush(&recorder->scribe);
    return !recorder->scribe.failed;
}

struct recorder *recorder_create(struct outlet *outlet, const struct report *report,
                                 uint64_t start_time)
{
    struct recorder *recorder = xcalloc(1, sizeof *recorder);

    recorder->tap = (struct tap){recorder, on_passages, on_part, on_notice,
                                 &recorder->scribe.squeezer.instructions};
    scribe_init(&recorder->scribe, outlet);
    put_start(&recorder->scribe.record, report, start_time);
    scribe_event(&recorder->scribe, RECORD_START);
    return recorder;
}

const struct tap *recorder_tap(struct recorder *recorder)
{
    return &recorder->tap;
}

bool recorder_conclude(struct recorder *recorder, const struct report *report, bool sound)
{
    struct scribe *scribe = &recorder->scribe;
    struct report ended = *report;

    ended.complete &= sound;
    write_last_paths(&recorder->threads, scribe);
    put_end(&scribe->record, &ended);
    scribe_event(scribe, RECORD_END);
    scribe_flush(scribe);
    return !scribe->failed;
}

void recorder_destroy(struct recorder *recorder)
{
    if (!recorder)
        return;
    scribe_finish(&recorder->scribe);
    code_writer_finish(&recorder->code);
    thread_writer_finish(&recorder->threads);
    slicer_finish(&recorder->slicer);
    free(recorder);
}
