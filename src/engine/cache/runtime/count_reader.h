// Turning count slots into tallies.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "engine/cache/runtime/thread_context.h"
#include "engine/cache/translate/fragment.h"
#include "engine/task/task.h"

// Tallies a context's count slots and sets them to 0. Its thread must not be in translated code.
void count_reader_tally_all(struct thread_context *context);

// For a thread that gives its context up. If the sink does not care whose the counts are, they stay
// for the next thread to add to, which saves going through all fragments for each short-lived one.
void count_reader_leave(struct thread_context *context);
// Tallies the counts that have stayed in a free context, if any have.
void count_reader_tally_left(struct thread_context *context);

// Takes 1 off an instruction's inline count, if it has one, for a run of the fragment that will
// reach no exit.
void count_reader_undo_inline(struct thread_context *context, const struct fragment_instr *instr);

// Tallies one run of a fragment's first `done` instructions, in place of their inline counts.
// `taken` says whether the last of them was a taken branch.
void count_reader_tally_part(struct thread *thread, const struct fragment *fragment, unsigned done,
                             bool taken);

// Roughly how many instructions a running context has counted. Sets `where` to one of the most
// executed.
uint64_t count_reader_estimate(const struct thread_context *context,
                               const struct xtrace_insn **where);
