// Encodings that differ only in a displacement or an immediate are decoded once, as one template.
// A program has several times fewer templates than distinct encodings. Not thread-safe.
#pragma once

#include <xtrace/insn.h>

#include "decode/shape.h"

struct insn_template {
    struct shape shape;
    uint8_t size; // of `bytes`: the length, or all that could be read of SHAPE_UNKNOWN
    uint8_t bytes[XTRACE_MAX_LENGTH]; // of the first instruction that had it
    uint32_t number;                  // dense, from 0
    const struct xtrace_op *op;       // that one's, once template_op has needed it
};

// The template of the instruction at `bytes`, of which `size` (1 or more) can be read.
// It lives until xtrace exits.
struct insn_template *template_find(const uint8_t *bytes, size_t size);

// The same record as decode() gives for an instruction that has this template.
const struct xtrace_op *template_op(struct insn_template *template, const uint8_t *bytes);
