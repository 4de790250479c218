#include "analysis/calls/frames.h"

enum { FIRST_FRAMES = 8 };

struct frames *frames_create(struct frames **all, enum frames_kind kind, uint64_t high,
                             uint32_t base)
{
    struct frame *bottom = xcalloc(FIRST_FRAMES, sizeof *bottom);
    struct frames *frames = xcalloc(1, sizeof *frames);

    *bottom = (struct frame){UINT64_MAX, base, NO_LABEL};
    *frames =
        (struct frames){bottom,       bottom,     bottom + FIRST_FRAMES, .kind = kind, .high = high,
                        .next = *all, .link = all};
    if (*all)
        (*all)->link = &frames->next;
    return *all = frames;
}

struct frames *frames_copy(struct frames **all, const struct frames *frames)
{
    struct frames *first = NULL;

    for (struct frames **link = &first; frames; frames = frames->outer) {
        struct frames *copy = frames_create(all, frames->kind, frames->high, frames->bottom->node);

        for (const struct frame *frame = frames->bottom + 1; frame <= frames->top; frame++)
            frames_push(copy, *frame);
        copy->low = frames->low;
        copy->loaded_from = frames->loaded_from;
        copy->loader = frames->loader;
        *link = copy;
        link = &copy->outer;
    }
    return first;
}

void frames_destroy(struct frames *frames)
{
    for (struct frames *outer; frames; frames = outer) {
        outer = frames->outer;
        *frames->link = frames->next;
        if (frames->next)
            frames->next->link = frames->link;
        free(frames->bottom);
        free(frames);
    }
}

void frames_push(struct frames *frames, struct frame frame)
{
    if (frames->top + 1 == frames->limit) {
        size_t count = frames->limit - frames->bottom;

        frames->bottom = xreallocarray(frames->bottom, 2 * count, sizeof frame);
        frames->top = frames->bottom + count - 1;
        frames->limit = frames->bottom + 2 * count;
    }
    *++frames->top = frame;
    if (frame.rsp + sizeof(uint64_t) > frames->high)
        frames->high = frame.rsp + sizeof(uint64_t);
}

void frames_catch_up(struct frames *frames, uint64_t rsp)
{
    if (frames_are_none(frames))
        return;
    frames_end_below(frames, rsp);
    if (frames_are_none(frames))
        frames_push(frames, (struct frame){rsp, frames->top[1].node, frames->top[1].label});
}

void frames_shift(struct frames *frames, uint64_t distance)
{
    for (struct frame *frame = frames->top; distance && frame > frames->bottom; frame--)
        frame->rsp += distance;
    frames->low += distance;
    frames->high += distance;
}
