// The cache engine: a thread runs a copy of its code, with counting added, in memory that it shares
// with us. The engine may decline any instruction, which is then stepped.
//
// A thread is settled when it is stopped and thread->regs is the program's exact state. "We" are
// the tracer.
#pragma once

#include "engine/cache/runtime/cache_state.h"
#include "engine/task/task.h"

// Points a settled thread's registers into the cache; the caller resumes it as IN_CACHE.
// False if the cache declines, with thread->declined_for set.
bool cache_prepare(struct thread *thread);

// For a thread that has stopped IN_CACHE with a signal. If that is a trap for a request which can
// be answered where the thread stands, this does so, resumes the thread and returns true.
bool cache_answer_trap(struct thread *thread, const siginfo_t *signal);

// Turns the registers of a thread that has stopped IN_CACHE into the program's exact state, and
// counts what its count slots lack. `signal` is what it stopped for, or NULL. True if the signal is
// not for the program: a trap of ours, or a fault that the step engine is to repeat in place.
bool cache_settle(struct thread *thread, siginfo_t *signal);

// Brings the virtual time of a settled thread up to date. It lags while its budget is endless.
void cache_update_time(struct thread *thread);
// Tallies all that a thread which is not in the cache has counted so far.
void cache_tally(struct thread *thread);
// Gives a thread's context back to the pool. Its counts are tallied by the time that the cache is
// destroyed.
void cache_retire(struct thread *thread);

// Empties a cache once all its threads have left translated code. The first call makes them leave.
// Until a call returns true, every instruction is declined.
bool cache_flush(struct cache *cache);

// Marks the instructions of all its fragments as `is_in_use`.
void cache_mark_code(const struct cache *cache);

// Whether any of `size` bytes at an address in the program belong to the cache.
bool cache_overlaps(const struct cache *cache, uint64_t address, uint64_t size);

// Gives a settled thread its context, and grows the cache at once to a size that suits most
// programs.
void cache_grow_early(struct thread *thread);

// Call after a change of seccomp filters. If they look at the address of a system call, every call
// is made from the program's own instruction from now on.
void cache_follow_filters(const struct process *process);

// Takes our memory out of the address space, through a settled thread. If a seccomp filter forbids
// that, it stays there unused.
void cache_withdraw(const struct cache *cache, struct thread *thread);

// These accept NULL.

// Drops the translations of code in a range of addresses.
void cache_forget(struct cache *cache, uint64_t start, uint64_t end);
// Makes sure that no thread goes on with instructions that it fetched, or that a guard compared,
// before this call.
void cache_refetch(struct cache *cache);
// For a cache that is about to be destroyed. Warns if code that was taken to be constant has
// changed.
void cache_check_code(struct cache *cache);
// For the last thread of an address space, as it is about to leave: lets the cache be kept for
// another process (spares.h).
void cache_approve(struct cache *cache, const struct thread *thread);
// Keeps the cache if it has been approved, and destroys it otherwise. All its threads must be
// retired, and its address space be gone.
void cache_release(struct cache *cache);
// All its threads must be retired.
void cache_destroy(struct cache *cache);
