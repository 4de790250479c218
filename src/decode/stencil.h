// Encodings that differ only in a displacement or an immediate are decoded once, as one stencil.
// A program has several times fewer stencils than distinct encodings. Not thread-safe.
#pragma once

#include <xtrace/insn.h>

#include "decode/shape.h"

struct stencil {
    struct shape shape;
    uint8_t size; // of `bytes`: the length, or all that could be read of SHAPE_UNKNOWN
    uint8_t bytes[XTRACE_MAX_LENGTH]; // of the first instruction that had it
    uint32_t number;                  // dense, from 0
    const struct xtrace_op *op;       // that one's, once stencil_op has needed it
};

// The stencil of the instruction at `bytes`, of which `size` (1 or more) can be read.
// It lives until xtrace exits.
struct stencil *stencil_find(const uint8_t *bytes, size_t size);

// The same record as decode() gives for an instruction that has this stencil.
const struct xtrace_op *stencil_op(struct stencil *stencil, const uint8_t *bytes);
