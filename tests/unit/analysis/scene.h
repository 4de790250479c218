// A stream that is fed canned path records, with no process.
#pragma once

#include "../unit.h"

#include "analysis/stream.h"

// One execution. The instruction's address is its offset in a module whose symbols are `chosen` at
// 0x100, pthread_mutex_lock at 0x200 and pthread_mutex_trylock at 0x280, each 0x80 bytes long.
struct canned_step {
    uint64_t address;
    const char *bytes; // in hex; NULL ends a list
    uint64_t rsp;
    uint64_t value;  // of every other register, and a system call's number
    uint64_t target; // of a return or an indirect branch; at an entry, the caller
    uint64_t work;   // rounds or lanes
    uint64_t clock;  // the instructions so far that are left out; all steps of a path must agree
    bool taken, downward, unfinished;
};

struct scene {
    // What to set before scene_open.
    uint32_t wants;
    bool rep_each, has_record_sink, has_calls;
    struct selection selection;
    const struct xtrace_counter *counter;

    // A word for each event or call of the record sink, each followed by a space.
    char log[1024];
    struct report report;
    struct dispatcher *dispatcher;
    struct listener listener;
    struct record_sink record_sink;
    struct stream *stream;
    struct sink sink;
};

extern const struct thread_record scene_thread;

// Starts the stream and its one thread, on a stack that ends at 0x9000.
void scene_open(struct scene *scene);

// Feeds the steps in one delivery, in paths of at most `instructions` instructions.
void scene_play(struct scene *scene, const struct canned_step *steps, size_t instrs);

// Ends the thread and concludes the report, which the caller finishes.
void scene_close(struct scene *scene);
