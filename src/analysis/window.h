// Where a run stands among the windows, which are counted over all threads. Their edges cut the run
// into *stretches*: all of a stretch lies in the same windows, or in none, and is then a *gap*.
#pragma once

#include "analysis/selection.h"

// The stretch in hand.
struct window {
    enum {
        WINDOW_AHEAD,
        WINDOW_OPEN,
        WINDOW_PASSED, // all of them
    } phase;
    uint64_t start, length; // in instructions
    uint64_t left;          // instructions until it ends; never 0
};

// The stretch that begins after `start` instructions.
struct window window_at(uint64_t start, const struct selection *selection);

static inline uint64_t window_position(const struct window *window)
{
    return window->start + window->length - window->left;
}

// `instructions` must not exceed window->left. Returns whether they have ended the stretch.
static inline bool window_advance(struct window *window, uint64_t instructions,
                                  const struct selection *selection)
{
    window->left -= instructions;
    if (window->left)
        return false;
    *window = window_at(window_position(window), selection);
    return true;
}
