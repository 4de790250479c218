// Encodings that differ only in a displacement or an immediate are decoded once, as one template.
// A program has several times fewer templates than distinct encodings.
#pragma once

#include <xtrace/insn.h>

#include "decode/decoder.h"
#include "decode/shape.h"

enum { LIKELY_HEAD_BITS = 14 };

// Zeroed but for `decoder`, it is empty.
struct template_table {
    struct decoder *decoder;
    struct map known, unknown;             // by their heads, none of which begins another
    uint16_t head_sizes[3][UINT8_MAX + 1]; // see template.c
    uint8_t likely_head_sizes[1 << LIKELY_HEAD_BITS]; // likewise
};

struct insn_template {
    struct template_table *table;
    struct shape shape;
    uint8_t size; // of `bytes`: the length, or all that could be read of SHAPE_UNKNOWN
    uint8_t bytes[XTRACE_MAX_LENGTH]; // of the first instruction that had it
    uint32_t number;                  // dense, from 0
    const struct xtrace_op *op; // the record of that instruction; NULL until template_op needs it
};

// The template of the instruction at `bytes`, of which `size` (1 or more) can be read.
// It lives as long as the decoder.
struct insn_template *template_find(struct template_table *table, const uint8_t *bytes,
                                    size_t size);

// The same record as decode() gives for an instruction that has this template.
const struct xtrace_op *template_op(struct insn_template *template, const uint8_t *bytes);
