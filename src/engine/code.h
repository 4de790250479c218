// Every instruction met so far, each kept once for all threads and processes.
#pragma once

#include <xtrace/insn.h>

#include "decode/shape.h"
#include "target/maps.h"

struct encoding {
    struct shape shape;
    uint8_t size; // of `bytes`: the length, or all that could be read of SHAPE_UNKNOWN
    uint8_t bytes[XTRACE_MAX_LENGTH];
    const struct xtrace_op *op; // NULL until a record needs it
};

struct code {
    struct xtrace_insn insn; // only its address may be used directly: see code_record
    struct encoding *encoding;
    uint8_t probes; // see journal_probes
    bool probes_known;
};

// The instruction at `address` in `mapping`, where `size` bytes (1 or more) could be read.
// It lives until xtrace exits.
struct code *code_intern(const struct mapping *mapping, uint64_t address, const uint8_t *bytes,
                         size_t size);

// Its record. Decoding waits until here, since much of what is translated never runs.
const struct xtrace_insn *code_record(struct code *code);

static inline const struct shape *code_shape(const struct code *code)
{
    return &code->encoding->shape;
}

static inline uint64_t code_next(const struct code *code)
{
    return code->insn.address + code_shape(code)->length;
}

// The target of a direct branch, or the address of a rip-relative operand.
static inline uint64_t code_target(const struct code *code)
{
    return code_next(code) + code_shape(code)->displacement;
}
