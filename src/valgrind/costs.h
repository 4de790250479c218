// The events that Callgrind and Cachegrind count.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

struct settings;

enum cost_event {
    // Those that are the same each time a block runs.
    IR,
    DR,
    DW,
    BC,
    BI,
    GE,
    FIXED_EVENTS,
    // In the order of enum miss_kind.
    I1MR = FIXED_EVENTS,
    ILMR,
    D1MR,
    DLMR,
    D1MW,
    DLMW,
    BCM,
    BIM,
    COST_EVENTS,
};

struct costs {
    uint64_t of[COST_EVENTS];
};

static inline void costs_add(struct costs *sum, const struct costs *costs)
{
    for (size_t i = 0; i < COST_EVENTS; i++)
        sum->of[i] += costs->of[i];
}

static inline void costs_subtract(struct costs *sum, const struct costs *costs)
{
    for (size_t i = 0; i < COST_EVENTS; i++)
        sum->of[i] -= costs->of[i];
}

static inline void costs_add_difference(struct costs *restrict sum, const struct costs *now,
                                        const struct costs *before)
{
    for (size_t i = 0; i < COST_EVENTS; i++)
        sum->of[i] += now->of[i] - before->of[i];
}

// These two write the events that the settings ask for, in the tool's order, each after a space.
void costs_write_names(FILE *out, const struct settings *settings);
// Callgrind leaves out the zeros at the end.
void costs_write(FILE *out, const struct settings *settings, const struct costs *costs);
