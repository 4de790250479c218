// Every instruction met so far, each kept once for all threads and processes.
#pragma once

#include <xtrace/insn.h>

#include "decode/stencil.h"
#include "target/maps.h"

struct code {
    struct xtrace_insn insn; // only its address may be used directly: see code_record
    struct stencil *stencil;
    struct code *next_in_line;
    uint8_t bytes[XTRACE_MAX_LENGTH];
    uint8_t probes : 6; // see journal_probes
    bool is_summed : 1; // an execution of it has gone into a sum
    bool probes_known : 1;
};

// The instruction at `address` in `mapping`, where `size` bytes (1 or more) could be read.
// It lives until xtrace exits.
struct code *code_intern(const struct mapping *mapping, uint64_t address, const uint8_t *bytes,
                         size_t size);

// Its record. Decoding waits until here, since much of what is translated never runs.
const struct xtrace_insn *code_record(struct code *code);

static inline const struct shape *code_shape(const struct code *code)
{
    return &code->stencil->shape;
}

static inline uint64_t code_next(const struct code *code)
{
    return code->insn.address + code_shape(code)->length;
}

// The target of a direct branch, or the address of a rip-relative operand.
static inline uint64_t code_target(const struct code *code)
{
    return code_next(code) + shape_displacement(code_shape(code), code->bytes);
}
