// All that the cache engine keeps for one address space.
#pragma once

#include "engine/cache/translate/arena.h"
#include "engine/cache/translate/count_slots.h"
#include "engine/cache/translate/fragment.h"
#include "util/pool.h"

// Places in the arena: see routines.h.
struct routines {
    uint32_t request, request_with_r11; // with the number of an exit in the context
    uint32_t overflow, lookup_failed;   // where chains of lookup stubs end: see lookup.h
    uint32_t return_stub;               // of a return whose call is not in the table: see returns.h
    uint32_t lookup;                    // of the key in r11, with LOOKUP_REGISTERS spilled
    uint32_t syscall;                   // with its address in the context, and rcx saved
};

struct profile {
    struct thread_context *contexts[4]; // the ones that this scan reads
    unsigned context_count;
    ARRAY(uint64_t) seen; // by count slot
    ARRAY(struct fragment *) hot;
    uint32_t next_count_slot, changes;
    uint8_t scan;
    bool is_warming;
    uint32_t hot_instrs; // of all second translations
    uint64_t pause, due;
};

struct cache {
    struct run *run;
    struct space *space;
    struct arena arena;
    struct context_pool contexts;
    struct routines routines;
    bool flushing; // all links are cut, and we wait for the threads to come out

    // What a flush empties.
    struct pool pool;
    struct profile profile;
    struct map fragments;          // the live ones, by key
    struct map pages;              // see pages.h
    ARRAY(struct exit *) requests; // by the number with which they ask to be linked
    struct count_slots count_slots;
    uint8_t chain_lengths[LOOKUP_ENTRIES];
    size_t live_instrs,
        dead_instrs; // of the fragments that can still be entered, and of the others
};

static inline bool cache_tallies(const struct cache *cache)
{
    return cache->run->sink->detail < DETAIL_PATH;
}

// A first translation counts its exits even if only for the profile.
static inline bool cache_counts(const struct cache *cache, const struct fragment *fragment)
{
    return cache_tallies(cache) || !fragment->origin;
}

// The exit that a context's request names, or NULL.
static inline struct exit *cache_requested_exit(const struct cache *cache, uint32_t request)
{
    return request < cache->requests.count ? cache->requests.items[request] : NULL;
}
