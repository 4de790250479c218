// Notices: what happens to a thread besides its instructions. A thread's notices and path records
// are delivered in the order in which they happened.
#pragma once

#include "path/mark.h"
#include "path/value.h"
#include <xtrace/counter.h>

enum notice_kind {
    NOTICE_THREAD_START,
    NOTICE_THREAD_END,
    NOTICE_EXEC,    // it has a new image, and its process a new `path`
    NOTICE_HANDLER, // its next instruction is the first of a signal handler
    NOTICE_AREA,    // something has been mapped in its address space
    // A frame that the thread had when we attached. These come after its start and its areas, and
    // before its first instruction: the outermost first, and last the one that it is running in.
    NOTICE_FRAME,
    // It has passed a mark. The instruction that ends a region comes after this notice, and those
    // of any other mark before it.
    NOTICE_MARK,
    NOTICE_HANDLER_RETURN, // its last instruction was the rt_sigreturn of a signal handler
    NOTICE_STRING,         // part of a string (value.h) of its next path record's last instruction
};

// A range of addresses. It replaces whatever was there. An address in no area counts as heap.
struct area {
    uint64_t start, end;
    uint32_t kind;                      // enum xtrace_area
    const struct xtrace_module *module; // the program, library or vDSO there, or NULL
    uint64_t bias;                      // what is added to the addresses in that file
};

struct notice {
    enum notice_kind kind;
    const struct xtrace_thread *thread;
    const struct xtrace_thread *parent; // at a start: the thread that made it, or NULL
    // At a start or an exec, an address at or above all frames of its stack, or 0 if it goes on in
    // the frames of its parent, as after a fork. For a handler, its rsp. For a frame,
    // where its return address lies.
    uint64_t stack;
    bool shares_memory; // at a start: it has its parent's address space, not a copy
    bool lives_on;      // at an end: it has only been let go
    struct string_part string;
    struct area area;
    struct mark mark;
    int signal;       // for a handler; 0 in a recording that is too old to say
    uint64_t address; // for a frame: some byte of its function's code
    uint64_t
        clock; // if the sink `wants_clock`: the thread's instructions that are in no path record
};
