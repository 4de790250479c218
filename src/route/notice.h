// What happens to a thread besides its instructions. Notices and passages come in its order.
#pragma once

#include <xtrace/counter.h>

enum notice_kind {
    NOTICE_THREAD_START,
    NOTICE_THREAD_END,
    NOTICE_EXEC,    // it has a new image, and its process a new `path`
    NOTICE_HANDLER, // its next instruction is the first of a signal handler
};

struct notice {
    enum notice_kind kind;
    const struct xtrace_thread *thread;
    const struct xtrace_thread *parent; // at a start: the thread that made it, or NULL
    // At a start or an exec, an address at or above all frames of its stack, or 0 if it goes on in
    // the frames of its parent, as after a fork. For a handler, its rsp.
    uint64_t stack;
};
