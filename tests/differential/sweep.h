// Random bytes that are shaped like instructions of every encoding scheme.
#pragma once

#include <stdint.h>

#include <xtrace/insn.h>

// Fills `bytes` and advances `seed`. Not all that it makes is valid.
void sweep_generate(uint64_t *seed, uint8_t bytes[XTRACE_MAX_LENGTH]);
