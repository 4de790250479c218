// The instrumentation that finds new cache lines inside the program, for a sink that takes spans.
//
// Each span (span_list.h) is looked up in the thread's filter, a direct-mapped table of lines. One
// that misses is entered there and logged, by a shared routine. To log a span twice does no harm,
// so for a thread that stops on the way, runtime/span_log.c logs all that were still unchecked.
#pragma once

#include "engine/cache/translate/span_list.h"
#include "engine/cache/translate/translator.h"
#include "path/line_span.h"

enum { FILTER_ENTRIES = 1 << 16, LOGGED_SPANS = 1 << 14 };

// The registers that the routine works with.
enum { SPAN_ROUTINE_REGISTERS = RBX + 1 };

// It takes the place of a context's last count slots.
struct span_memory {
    // By a line's number: where the line before the last line of its latest span begins. So a span
    // is known if it lies within two lines from there.
    uint64_t filter[FILTER_ENTRIES];
    line_span log[LOGGED_SPANS];
    uint64_t logged; // the routine traps once the log is full
    // The routine's arguments: the span's address; and the place to go back to, packed with the
    // span's size as an address is in a span.
    uint64_t address, caller;
    uint64_t resume_at, routine_spilled[SPAN_ROUTINE_REGISTERS];
    uint64_t saved_terms[MOST_SAVED_TERMS];
};

// An entry that lets no span pass. Zero lets those of the first two lines pass.
#define EMPTY_ENTRY (UINT64_C(1) << 63)

#define SPAN_MEMORY_SLOT SLOT_OF_LAST(struct span_memory)

// Writes the shared routine, if the sink takes spans.
void span_routine_write(struct translator *translator);
