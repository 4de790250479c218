// A traced child that holds the snippets, and runs them as far as it is told to.
#pragma once

#include "digest.h"
#include "engine/cache/runtime/serve.h"
#include "engine/task/task.h"
#include "model_digest.h"
#include "snippets.h"

struct subject {
    struct run run;
    struct server server;
    struct sink sink;
    struct digest digest;
    struct model_digest models; // if the digest points to it
    struct thread *thread;      // settled between the calls below
    struct user_regs_struct first_regs;
    uint64_t image; // that of the current snippet
    bool ended;     // the snippet has come to its fault
    unsigned states_met;
    int64_t budget; // at the start of each snippet; 0 unless the run is repeatable
};

// All that the program could see, and all that the sink has seen.
struct state {
    struct user_regs_struct regs;
    struct vector_state vectors;
    uint8_t image[IMAGE_BYTES];
    struct digest digest;
    uint64_t virtual_time;
};

// False if ptrace is denied.
bool subject_init(struct subject *subject, enum detail detail, int64_t budget, bool with_models);
void subject_finish(struct subject *subject);

void subject_rewind(struct subject *subject, const struct snippet *snippet);
void subject_take_state(struct subject *subject, struct state *state);

// Lets one of the engines run until the thread's next stop.
void subject_resume(struct subject *subject, bool use_cache);

// Runs a snippet in the cache, and has all of it translated again as if it always ran like that.
// Returns how many fragments were.
unsigned subject_make_hot(struct subject *subject, const struct snippet *snippet);

// Settles the thread after so many instructions of translated code, or at the snippet's end.
// Its requests are `answered` in the context, or else at a trap.
void subject_run_translated(struct subject *subject, unsigned instructions, bool answered);
