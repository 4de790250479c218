// The tracer's handle on each thread's private memory in the cache, and the pool of such contexts.
// translate/context_layout.h lays that memory out.
#pragma once

#include <stddef.h>

#include "engine/cache/runtime/segment.h"
#include "engine/cache/translate/context_layout.h"

struct thread_context {
    struct context_memory *memory;
    uint64_t address; // in the program
    struct cache *cache;
    struct thread *thread; // NULL while it is free
    uint64_t gs_base;      // the program's value, while gs points at this context
    uint64_t charged; // the virtual time in its count slots that the thread has been charged for
    // Unless NULL, the free context still has counts, of this thread and earlier ones.
    struct xtrace_thread *left_by;
    bool has_table;        // the lookup tables are mapped at its end
    size_t place;          // its index in the server's `running`
    unsigned block;        // which block of the ring the thread is filling
    uint32_t taken;        // the slot up to which path records have been delivered
    uint32_t grant;        // see gaps.h
    bool owes_account;     // of that
    uint32_t spans_taken;  // how many of those in its log have been delivered
    uint64_t filter_parts; // see span_log.c
};

static inline bool context_is_in_translated_code(const struct thread_context *context)
{
    return context->thread && context->thread->activity == THREAD_IN_CACHE &&
           !__atomic_load_n(&context->memory->in_syscall, __ATOMIC_ACQUIRE);
}

// The contexts of one address space.
struct context_pool {
    uint64_t lowest;      // the lowest address in use; new contexts go below it
    struct segment table; // the lookup tables, which all contexts share
    segment_list segments;
    ARRAY(struct thread_context *) all;
    ARRAY(struct thread_context *) free;
};

// A context for a settled thread; NULL if there is no memory for one. The thread inherits any
// counts that were left in it.
struct thread_context *context_pool_take(struct context_pool *contexts, struct thread *thread);
void context_pool_give_back(struct context_pool *contexts, struct thread_context *context);

// Frees all but the first context, which has the tables. None may be in use.
void context_pool_shrink(struct context_pool *contexts);
void context_pool_finish(struct context_pool *contexts);
