// Marks by which a program steers its own counting: those of <xtrace/marks.h> for named regions,
// and Valgrind's client requests. SSC marks are not among them; they are found in the path records.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "target/memory.h"
#include "xtrace/counter.h"

// Recordings hold these numbers.
enum mark_kind {
    MARK_BEGIN,
    MARK_END,
    // Callgrind's requests.
    MARK_DUMP,
    MARK_ZERO,
    MARK_TOGGLE,
    MARK_START,
    MARK_STOP,
    // Cachegrind's.
    MARK_CACHEGRIND_START,
    MARK_CACHEGRIND_STOP,
    MARK_KIND_COUNT,
};

// A longer name is cut to this many bytes.
enum { MARK_MOST_TEXT = 4096 };

struct mark {
    enum mark_kind kind;
    const char *text;       // a region's name or a dump's label, or NULL; it does not last
    bool is_outside_window; // in a recording: --skip or --limit left it out
};

// A client request is four `rol rdi` and `xchg rbx, rbx`, with rax pointing at its words.
enum { REQUEST_INSTRUCTIONS = 5, REQUEST_BYTES = 19, REQUEST_WORDS = 6 };

// The first word of a request, as Valgrind's public headers define it.
enum request_code {
    REQUEST_RUNNING_ON_VALGRIND = 0x1001,
    REQUEST_FIRST_CALL = 0x1101,
    REQUEST_LAST_CALL = 0x1104,
    REQUEST_PRINTF = 0x1403,
    REQUEST_PRINTF_BACKTRACE,
    REQUEST_CACHEGRIND_START = 'C' << 24 | 'G' << 16,
    REQUEST_CACHEGRIND_STOP,
    REQUEST_DUMP = 'C' << 24 | 'T' << 16,
    REQUEST_ZERO,
    REQUEST_TOGGLE,
    REQUEST_LABELLED_DUMP,
    REQUEST_START,
    REQUEST_STOP,
};

struct client_request {
    const struct xtrace_thread *thread;
    const struct memory *memory;
    uint64_t address; // of its first instruction
    uint64_t words[REQUEST_WORDS];
    uint64_t answer; // what the program finds in rdx; at first, what it would natively
};
