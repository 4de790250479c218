// All that the cache engine keeps for one address space. Only the files of this folder look inside.
#pragma once

#include "engine/cache/runtime/budget_transfer.h"
#include "engine/cache/runtime/pages.h"
#include "engine/cache/runtime/profile.h"
#include "engine/cache/runtime/thread_context.h"
#include "engine/cache/translate/translator.h"

struct cache {
    struct run *run;
    struct space *space;
    struct context_pool contexts;
    uint32_t reserved_bytes; // of the tracer's address space, for the arena to grow into
    uint32_t huge_bytes;     // of the arena, for which huge pages have been asked

    // A flush empties these.
    struct translator translator;
    struct pages pages;
    struct profile profile;
    struct slot_costs slot_costs;
};
