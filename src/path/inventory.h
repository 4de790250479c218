// The records that the public headers promise to keep until xtrace exits: instructions, modules,
// threads and processes, and the paths that are made of them. An engine or a recording's player
// adds to an inventory, and the analysis reads it. Only one that no plugin has seen is ever freed.
#pragma once

#include <xtrace/counter.h>

#include "decode/decoder.h"
#include "path/path.h"
#include "target/modules.h"
#include "util/container.h"
#include "util/pool.h"

// Zeroed, it is empty.
struct inventory {
    struct decoder decoder;
    struct module_table modules;
    struct path_table paths;
    bool lacks_masks; // a recording has a masked instruction without its mask
    struct pool pool; // for all other records
    struct places
        *places; // what lies where in the threads' address spaces: see analysis/places/places.h
    struct stack_view *stack_view; // if plugins want call stacks: see analysis/calls/stack_view.h
};

// The public functions that take only a thread find the rest through this.
struct thread_record {
    struct xtrace_thread thread;
    struct inventory *inventory;
};

static inline struct xtrace_thread *inventory_add_thread(struct inventory *inventory,
                                                         struct xtrace_thread thread)
{
    struct thread_record *record = pool_take(&inventory->pool, sizeof *record);

    *record = (struct thread_record){thread, inventory};
    return &record->thread;
}

static inline struct inventory *inventory_of(const struct xtrace_thread *thread)
{
    return CONTAINER_OF(thread, struct thread_record, thread)->inventory;
}
