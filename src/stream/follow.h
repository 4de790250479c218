// The path of a passage through the regions, the code filter and the window, to the ledger, the
// batch and the tap.
#pragma once

#include "route/notice.h"
#include "stream/bystanders.h"
#include "stream/goroutines.h"
#include "stream/ledger.h"
#include "stream/suspended.h"
#include "stream/sync_calls.h"
#include "stream/tap.h"
#include "stream/window.h"

// What the threads of a process share.
struct family {
    bool unmarked;    // marks are asked for, and it is not between them
    bool awaits_stop; // it has passed a start mark of its own, and no stop mark since
    struct suspended suspended;
    struct parked_goroutines parked;
    struct outside_work outside;
};

// Where one thread has got to.
struct follower {
    struct family *family;
    unsigned unresolved; // ROLE_TAG or ROLE_LOADS_RSP: the next instruction will tell
    struct stacks stacks;
    const struct xtrace_insn *resolver; // the one that is running, if any
    uint64_t resolver_rsp;
    struct piece *tag; // the last piece with ROLE_TAG, until the next mark
    ARRAY(uint64_t) tag_passage;
    bool stepped; // its last passage was
    struct sync_calls calls;
    struct account account;
    struct go_thread go;
    uint64_t outside_seen; // for bystanders_look
};

// What all threads' passages go through.
struct pipeline {
    const struct selection *selection;
    bool rep_each;
    bool marked;           // a start mark has been passed
    uint64_t instructions; // so far, whether counted or not
    struct window window;
    struct landmarks landmarks;
    struct planner planner;
    struct ledger ledger;
    struct splicer splicer; // with no tap if it is not to be given pieces
    struct batch batch;
    struct bystanders bystanders;
    uint64_t missing_stops; // how many processes await a stop mark
};

// The caller first turns the ledger, the batch and the splicer to the thread, and flushes the last
// two afterwards.
void follow_passages(struct pipeline *pipeline, struct follower *follower, const uint64_t *words,
                     size_t count);

// Likewise, when no more instructions will follow on from the thread's last.
void follow_break(struct pipeline *pipeline, struct follower *follower);

// When the thread's next instruction is the first of a signal handler.
void follow_into_handler(struct follower *follower, uint64_t rsp);
