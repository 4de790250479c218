// The path of a path record through the regions, the code filter and the window, to the piece
// counts, the batch and the record sink.
#pragma once

#include "analysis/piece_counts.h"
#include "analysis/record_sink.h"
#include "analysis/regions/bystanders.h"
#include "analysis/regions/goroutines.h"
#include "analysis/regions/suspended.h"
#include "analysis/sync_calls.h"
#include "analysis/window.h"
#include "path/notice.h"

// What the threads of a process share.
struct process_position {
    bool unmarked;    // marks are asked for, and it is not between them
    bool awaits_stop; // it has passed a start mark of its own, and no stop mark since
    struct suspended suspended;
    struct parked_goroutines parked;
    struct outside_work outside;
};

// Where one thread has got to.
struct thread_position {
    struct process_position *process;
    unsigned unresolved; // ROLE_TAG or ROLE_LOADS_RSP: the next instruction will tell
    struct stacks stacks;
    const struct xtrace_insn *resolver; // the one that is running, if any
    uint64_t resolver_rsp;
    struct piece *tag; // the last piece with ROLE_TAG, until the next mark
    ARRAY(uint64_t) tag_record;
    bool stepped; // its last path record was
    struct sync_calls calls;
    struct thread_counts counts;
    struct go_thread go;
    uint64_t outside_seen; // for bystanders_look
};

// What all threads' path records go through.
struct pipeline {
    const struct selection *selection;
    bool rep_each;
    bool marked;           // a start mark has been passed
    uint64_t instructions; // so far, whether counted or not
    struct window window;
    struct role_finder role_finder;
    struct planner planner;
    struct piece_counts piece_counts;
    struct record_joiner record_joiner; // with no record sink if it is not to be given pieces
    struct batch batch;
    struct bystanders bystanders;
    uint64_t missing_stops; // how many processes await a stop mark
};

// The caller first turns the piece counts, the batch and the record joiner to the thread, and
// flushes the last two afterwards.
void pipeline_feed(struct pipeline *pipeline, struct thread_position *position,
                   const uint64_t *words, size_t count);

// Likewise, when no more instructions will follow on from the thread's last.
void pipeline_break(struct pipeline *pipeline, struct thread_position *position);

// When the thread's next instruction is the first of a signal handler.
void pipeline_enter_handler(struct thread_position *position, uint64_t rsp);
