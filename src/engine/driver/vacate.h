// Taking the cache out of an address space. Free addresses are the program's to use, so the cache
// moves out of the way of any call that names addresses which it occupies, and is made anew
// afterwards.
#pragma once

#include "engine/task/task.h"

// Takes a space's cache away through one of its settled threads, if there is one. False if other
// threads are still in it; they are then on their way out.
bool vacate_cache(struct thread *thread);

// Clears the way for a settled thread's call, which has been read. False if it must ask again.
bool vacate_for_call(struct thread *thread);

// The cache counts against RLIMIT_AS. If the call that a thread is returning from has run into that
// limit, this has it made again, without the cache.
void vacate_if_in_the_way(struct thread *thread);

// Lets the cache come back, once a thread's call is over or will never be made.
void vacate_end(struct thread *thread);
