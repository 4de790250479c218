// All that the cache engine keeps for one address space. Only the files of this folder look inside.
#pragma once

#include "engine/cache/runtime/budget_transfer.h"
#include "engine/cache/runtime/dormant.h"
#include "engine/cache/runtime/pages.h"
#include "engine/cache/runtime/profile.h"
#include "engine/cache/runtime/spares.h"
#include "engine/cache/runtime/thread_context.h"
#include "engine/cache/translate/translator.h"

struct cache {
    struct run *run;
    struct space *space; // NULL while it is a spare
    struct cache_owner owner;
    bool may_be_kept; // as a spare
    struct context_pool contexts;
    segment_list arena_segments;
    uint32_t reserved_bytes; // of the tracer's address space, for the arena to grow into
    uint32_t huge_bytes;     // of the arena, for which huge pages have been asked

    // A flush empties these.
    struct translator translator;
    struct pages pages;
    dormant_pages dormant;
    struct profile profile;
    struct slot_costs slot_costs;
};

// Gives a settled thread a context, and its address space a cache, unless they have them. False if
// there is no memory for that.
bool cache_provide_context(struct thread *thread);
