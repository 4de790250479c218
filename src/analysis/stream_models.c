// Joins the caches and predictors to the stream, inline or behind the pipeline.
#include "analysis/stream_state.h"

void stream_add_models(struct stream *stream, const struct model_settings *models)
{
    struct pipeline *pipeline = &stream->pipeline;
    enum detail least = models->caches ? DETAIL_ADDRESSES : DETAIL_PATH;

    pipeline->simulator = (struct simulator){
        .settings = models, .make_room = piece_counts_post_misses, .user = &pipeline->piece_counts};
    if (!has_models(models))
        return;
    pipeline->simulator.log = pipeline->piece_counts.miss_log = xcalloc(1, sizeof(struct miss_log));
    pipeline->piece_counts.miss_dispatcher = stream->dispatcher;
    if (stream->detail == DETAIL_TALLIES && models_can_run_inline(models)) {
        stream->inline_models.settings = models;

        least = DETAIL_PROBES;
    }
    if (stream->detail < least)
        stream->detail = least;
}

static struct simulator *simulator_for(void *user, const struct xtrace_thread *thread)
{
    struct stream *stream = user;

    stream_begin_delivery(stream, stream_position_of(stream, thread, NULL), false);
    return &stream->pipeline.simulator;
}

static void on_misses(void *user, const struct xtrace_thread *thread, uintptr_t miss,
                      uint64_t count)
{
    struct misses misses = {0};

    misses.of[miss_entry_kind(miss)] = count;
    dispatcher_misses(((struct stream *)user)->dispatcher, thread, miss_entry_insn(miss), &misses);
}

void stream_offer_models(struct stream *stream, struct sink *sink)
{
    struct inline_models *models = &stream->inline_models;

    if (!models->settings)
        return;
    models->simulator_for = simulator_for;
    models->take_misses = on_misses;
    sink->inline_models = models;
    sink->models_want_addresses = models->settings->caches;
    sink->probes = NULL;
}
