// The window: the range of instructions that --skip and --limit select, counted over all threads.
#pragma once

#include "analysis/selection.h"

struct window {
    enum {
        WINDOW_AHEAD,
        WINDOW_OPEN,
        WINDOW_PASSED,
    } phase;
    uint64_t length; // of the phase, in instructions
    uint64_t left;   // instructions until the phase ends; never 0
};

static inline struct window window_at(unsigned phase, const struct selection *selection)
{
    if (phase == WINDOW_AHEAD && !selection->skip)
        phase = WINDOW_OPEN;

    uint64_t length = phase == WINDOW_AHEAD                      ? selection->skip
                      : phase == WINDOW_OPEN && selection->limit ? selection->limit
                                                                 : UINT64_MAX;
    return (struct window){phase, length, length};
}

// `instructions` must not exceed window->left.
static inline void window_advance(struct window *window, uint64_t instructions,
                                  const struct selection *selection)
{
    window->left -= instructions;
    if (!window->left)
        *window = window_at(window->phase == WINDOW_AHEAD ? WINDOW_OPEN : WINDOW_PASSED, selection);
}
