// A thread's part of the cache, which translate/context_layout.h lays out, and the pool of them.
#pragma once

#include <stddef.h>

#include "engine/cache/runtime/segment.h"
#include "engine/cache/translate/context_layout.h"

struct thread_context {
    struct context_memory *memory;
    uint64_t address; // in the program
    struct cache *cache;
    struct thread *thread; // NULL while it is free
    uint64_t gs_base;      // the program's, while ours is in its place
    bool has_table;
    size_t place;   // among the running: see serve.c
    unsigned block; // of the ring, that the thread is filling
    uint32_t taken; // the slot up to which it has been delivered
};

static inline bool context_is_in_translated_code(const struct thread_context *context)
{
    return context->thread && context->thread->activity == THREAD_IN_CACHE &&
           !__atomic_load_n(&context->memory->in_syscall, __ATOMIC_ACQUIRE);
}

// The contexts of one address space.
struct context_pool {
    uint64_t lowest; // they are added downwards from here
    struct segment table;
    ARRAY(struct segment) segments;
    ARRAY(struct thread_context *) all;
    ARRAY(struct thread_context *) free;
};

// A context whose count slots are all 0, for a settled thread; NULL if there is no memory for one.
struct thread_context *context_pool_take(struct context_pool *contexts, struct thread *thread);
void context_pool_give_back(struct context_pool *contexts, struct thread_context *context);

void context_pool_finish(struct context_pool *contexts);
