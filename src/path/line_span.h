// What a sink that wants only new cache lines is given in place of path records: see `spans` in
// sink.h. A *span* is up to 64 consecutive bytes, whose one or two lines a thread has accessed.
#pragma once

#include <stdbool.h>

#include <xtrace/insn.h>

enum { SPAN_LINE_BITS = 6, SPAN_MOST_BYTES = 1 << SPAN_LINE_BITS, INSTR_MOST_SPANS = 2 };

// The address, and below it the size less 1.
typedef uint64_t line_span;

static inline line_span span_make(uint64_t address, unsigned size)
{
    return address << SPAN_LINE_BITS | (size - 1);
}

static inline uint64_t span_address(line_span span)
{
    return (int64_t)span >> SPAN_LINE_BITS;
}

static inline unsigned span_size(line_span span)
{
    return span % SPAN_MOST_BYTES + 1;
}

// Whether each of the instruction's accesses is a span that follows from its general registers,
// and perhaps a mask. The sink must put a probe at any other, so that it gets a path record.
bool accesses_are_spans(const struct xtrace_op *op);
