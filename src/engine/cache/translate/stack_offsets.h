// Follows a path, and knows which registers hold the first instruction's rsp plus a constant.
#pragma once

#include "engine/code/code.h"

struct stack_offsets {
    uint16_t known; // a bit for each such register
    int32_t of[GENERAL_COUNT];
};

static inline struct stack_offsets stack_offsets_at_start(void)
{
    return (struct stack_offsets){.known = 1U << RSP};
}

// Goes past an instruction.
void stack_offsets_pass(struct stack_offsets *offsets, const struct code *code);

// What a `push` or a `pop` of 8 bytes adds to rsp, unless it is `pop rsp`. 0 for all else.
int stack_offsets_step(const struct code *code);
