// Why the cache engine has left an instruction to the step engine.
#pragma once

#include <stdbool.h>

enum decline {
    DECLINE_INSTRUCTION,
    DECLINE_GS,
    DECLINE_TRAP_FLAG,
    DECLINE_BASE,
    DECLINE_SHADOW_STACK,
    DECLINE_RSEQ,
    DECLINE_NO_MEMORY,
    DECLINE_FLUSH,
    DECLINE_ADDRESS,
    DECLINE_VALUES,
    DECLINE_FENCE,
    DECLINE_FIRST,
    DECLINE_QUERY,
    DECLINE_BEYOND,
    DECLINE_MARK,
    DECLINE_FIRST_REQUEST,
    DECLINE_BUDGET,
    DECLINE_COUNT,
};

// What follows "the instructions were stepped because".
const char *decline_reason(enum decline decline);

// Whether the same instruction will be translated the next time.
static inline bool decline_holds_once(enum decline decline)
{
    return decline == DECLINE_BEYOND || decline == DECLINE_FIRST_REQUEST;
}
