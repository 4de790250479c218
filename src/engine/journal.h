// A thread's passages and notices on their way to the sink, in the thread's order.
// All of this does nothing at DETAIL_TALLIES.
#pragma once

#include "engine/task.h"

static inline bool journal_is_kept(const struct run *run)
{
    return run->sink->detail != DETAIL_TALLIES;
}

// Which probes the sink wants at an instruction.
unsigned journal_probes(const struct run *run, struct code *code);

// The route along some legs, or NULL if the sink has no use for it.
const struct route *journal_route(const struct run *run, const struct route_leg *legs, size_t count,
                                  bool unfinished);

// Before an instruction runs at its own address: takes what it may overwrite.
void journal_begin(struct thread *thread, struct code *code);
// After it. The rounds of a string instruction are gathered into one passage.
void journal_end(struct thread *thread, const struct outcome *outcome);
// For a system call that was made in the cache, at that time stamp.
void journal_call(struct thread *thread, struct code *code, uint64_t number, uint64_t began);

// Delivers what journal_end has held back.
void journal_flush(struct thread *thread);

// Delivers passages from the cache. Their times are time stamp counts, and are converted in place.
void journal_passages(struct thread *thread, uint64_t *words, size_t count, bool has_times);

// `parent` is NULL except at the start of a thread that a traced one has made.
void journal_notice(struct thread *thread, enum notice_kind kind, struct thread *parent,
                    uint64_t stack);
void journal_area(struct thread *thread, struct area area);
// Gives the notice that is due to a settled thread with a new image, if one is. The maps are then
// current. False if none was.
bool journal_new_image(struct thread *thread);
