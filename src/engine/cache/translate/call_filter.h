// The instrumentation that counts plain calls of pthread routines inside the program, for a sink
// that takes sums of calls (path/sink.h). It decides at each exit whether to write the path record.
//
// The first call from some source has its records, and enters the source in a table. The entry of a
// later one is *hidden*: the context only notes it. If the next probe is its return with 0, the
// source's count goes up. If it is anything else, the entry's record is written late.
//
// A return with a probe ends a path, so that an exit has one call at most to count.
#pragma once

#include "engine/cache/translate/translator.h"

enum { CALL_SOURCE_BITS = 10, CALL_SOURCES = 1 << CALL_SOURCE_BITS };

// The words of the path record of an entry on its own.
enum { ENTRY_PATH, ENTRY_RSP, ENTRY_ARGUMENT, ENTRY_THIRD_ARGUMENT, ENTRY_CALLER, ENTRY_WORDS };

struct call_source {
    uint64_t path; // 1 more than the number of the entry's; 0 for no source
    uint64_t argument, caller;
    uint64_t count; // while this is 0, another source may take the place
};

// It takes the place of a context's last count slots.
struct call_memory {
    // The rsp of the call that is hidden, or else what the sink's `open_call` will say once it has
    // had the ring. SEVERAL_CALLS stays until the thread stops.
    uint64_t open;
    uint64_t hidden;      // the slot of that call's source, or 0
    uint32_t has_sources; // until then, the table takes no memory
    uint32_t is_crowded;  // a source has found its place taken
    alignas(64) struct call_source sources[CALL_SOURCES];
};

#define CALL_MEMORY_SLOT SLOT_OF_LAST(struct call_memory)
