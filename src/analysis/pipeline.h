// Takes each path record through the regions, the code filter and the window. What passes goes to
// the piece counts, the batch of events and the record sink. A mark is an SSC mark, for --marks.
#pragma once

#include "analysis/calls/walk.h"
#include "analysis/piece_counts.h"
#include "analysis/record_sink.h"
#include "analysis/regions/bystanders.h"
#include "analysis/regions/goroutines.h"
#include "analysis/regions/nesting.h"
#include "analysis/regions/suspended.h"
#include "analysis/sync_calls.h"
#include "analysis/window.h"
#include "models/simulator.h"
#include "path/notice.h"

// What the threads of a process share.
struct process_position {
    bool unmarked;    // --marks is given, and the process is not between a start and a stop mark
    bool awaits_stop; // it has passed a start mark of its own, and no stop mark since
    struct suspended suspended;
    struct parked_goroutines parked;
    struct outside_work outside;
};

// Where one thread has got to.
struct thread_position {
    struct process_position *process;
    // ROLE_TAG or ROLE_LOADS_RSP, if its effect depends on the next instruction.
    unsigned unresolved;
    struct stacks stacks;
    struct nesting nesting; // of named regions
    bool is_paused;         // by a client request
    bool is_excluded;       // only the first thread counts, and this is another

    const struct xtrace_insn *resolver; // the entry of the IFUNC resolver that is running, if any
    uint64_t resolver_rsp;              // rsp at that entry

    struct piece *tag;          // the last piece with ROLE_TAG, until the next mark
    ARRAY(uint64_t) tag_record; // a copy of the path record of `tag`
    bool stepped;               // its last path record was single-stepped
    struct sync_calls calls;
    struct thread_counts counts;
    struct go_thread go;
    struct walk *walk;       // its call stack, if that is followed piece by piece; or NULL
    uint32_t node;           // the call stack of its last piece
    bool in_inlined;         // that piece is in a chosen function that was inlined
    uint64_t outside_seen;   // for bystanders_look
    struct core_model *core; // if there are models, from when it first runs
};

// Whether --marks and --simpoints let the thread's instructions count.
static inline bool position_is_marked(const struct thread_position *position)
{
    return !position->process->unmarked && !position->is_paused && !position->is_excluded;
}

// The state that all threads share.
struct pipeline {
    const struct selection *selection;
    bool rep_each;
    bool marked;           // a start mark has been passed
    uint64_t instructions; // so far, whether counted or not
    struct window window;
    // Unless NULL, it is called when a stretch has ended, before anything of the next is taken.
    void (*at_edge)(void *user, struct thread_position *position);
    void *user;
    struct role_finder role_finder;
    struct planner planner;
    struct piece_counts piece_counts;
    struct record_joiner record_joiner; // with no record sink if it is not to be given pieces
    struct batch batch;
    struct simulator simulator; // if the planner has models
    struct bystanders bystanders;
    uint64_t missing_stops; // how many processes await a stop mark
};

// Processes `count` words of whole path records. The caller first points the piece counts, the
// batch and the record joiner at the thread, and flushes the last two afterwards.
void pipeline_feed(struct pipeline *pipeline, struct thread_position *position,
                   const uint64_t *words, size_t count);

// Says that the thread's next instruction, if any, does not follow on from its last. The caller
// prepares and flushes as for pipeline_feed.
void pipeline_break(struct pipeline *pipeline, struct thread_position *position);

// Delivers the batch of events, and charges their costs to the call stack in hand.
void pipeline_flush_events(struct pipeline *pipeline);

// Adds the event of a handler's entry or return, if the thread is being counted. The caller
// prepares and flushes as for pipeline_feed.
void pipeline_signal(struct pipeline *pipeline, const struct thread_position *position,
                     struct xtrace_event event);

// When the thread's next instruction is the first of a signal handler.
void pipeline_enter_handler(struct thread_position *position, uint64_t rsp);
