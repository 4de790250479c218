// The sink's callbacks for the gaps, where instructions need only be counted.
#include "analysis/stream_state.h"

// Whether every instruction counts towards the windows, and nothing has to see those in the gaps.
static bool may_leave_gaps(const struct stream *stream)
{
    const struct pipeline *pipeline = &stream->pipeline;
    const struct selection *selection = pipeline->selection;

    return (selection->skip || selection->windows.count) && !selection_has_regions(selection) &&
           !code_filter_is_set(pipeline->planner.filter) && !pipeline->rep_each &&
           !pipeline->planner.models && !stream->calls;
}

static uint64_t gap_ahead(void *user)
{
    const struct window *window = &((struct stream *)user)->pipeline.window;

    return window->phase == WINDOW_AHEAD ? window->left : 0;
}

static bool on_unrecorded(void *user, const struct xtrace_thread *thread, uint64_t instructions)
{
    struct stream *stream = user;
    struct pipeline *pipeline = &stream->pipeline;

    pipeline->instructions += instructions;
    if (pipeline->selection->first_thread_only && thread->number)
        return true;
    if (instructions >= gap_ahead(stream))
        return false;
    pipeline->window.left -= instructions;
    return true;
}

void stream_offer_gaps(const struct stream *stream, struct sink *sink)
{
    sink->gap_ahead = may_leave_gaps(stream) ? gap_ahead : NULL;
    sink->unrecorded = on_unrecorded;
}
