// The memory behind a cache's arena. It is shared with the program, and grows on demand within a
// range of addresses that both sides keep free.
#pragma once

#include "engine/cache/runtime/cache_state.h"

// Places the arena in the thread's address space, with free addresses below it for contexts. Even
// after a failure, arena_memory_finish must be called.
bool arena_memory_init(struct cache *cache, struct thread *thread);
void arena_memory_finish(struct cache *cache);

// Whether the thread's process is known to have no RLIMIT_AS, against which the arena would count.
bool arena_memory_is_unlimited(const struct thread *thread);

// Puts a spare's arena and its one context into the thread's address space. False if they do not
// belong at the same address there, take more of a limit than new ones, or cannot be attached.
bool arena_memory_attach_again(struct cache *cache, struct thread *thread);
// Doubles the arena, with system calls that a settled thread makes. False if it cannot grow.
bool arena_memory_grow(struct cache *cache, struct thread *thread);
// Asks the kernel to back what is in use with huge pages, for the sake of the threads' TLBs.
void arena_memory_use_huge_pages(struct cache *cache);
