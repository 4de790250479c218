// Gives bare records to the listeners that take those in place of events.
#include "analysis/stream_state.h"

// Returns how many instructions they have had in all.
static uint64_t give(struct stream *stream, const uint64_t *words, size_t count)
{
    struct batch *batch = &stream->pipeline.batch;
    struct listened_records records = {batch->thread, &stream->routes, words, count};
    uint64_t instructions = 0;

    for (size_t i = 0; i < batch->listener_count && !batch->failed; i++) {
        const struct listener *listener = &batch->listeners[i];

        batch->failed =
            listener->records && !listener->records(listener->user, &records, &instructions);
    }
    return instructions;
}

uint64_t stream_feed_listeners(struct stream *stream, const uint64_t *words, size_t count)
{
    enum { MOST_AT_ONCE = 1024 };
    const struct route *first = count ? route_of(&stream->routes, *words) : NULL;
    const uint64_t *end = words + count;
    uint64_t bare[MOST_AT_ONCE];
    size_t made = 0;

    if (first) {
        stream->latest = first->first;
        return give(stream, words, count);
    }
    for (const struct path *path; (path = path_of(&stream->inventory->paths, words, end));
         words += path->words) {
        if (made == MOST_AT_ONCE) {
            give(stream, bare, made);
            made = 0;
        }
        if (path->instr_count > path->unfinished)
            bare[made++] = route_of_path(&stream->routes, path);
    }
    return give(stream, bare, made);
}
