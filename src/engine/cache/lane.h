// A lane is one thread's part of the cache: its counters, and room for the registers that
// translated code borrows. The thread reaches it through gs, so nothing is added to its stack.
#pragma once

#include <stdalign.h>
#include <stddef.h>

#include "engine/cache/segment.h"

// The third byte of a ring's head tells which block it is in, or that it has run past one.
enum { LANE_BYTES = 9 << 19, RING_BLOCK_BYTES = 1 << 16 };
enum { LANE_LANDINGS = 256 };

enum { REQUEST_LOOKUP = 0 }; // any other request is the number of an exit
enum { ANSWER_AWAITED = 1 }; // any other answer but 0 is where to go on

// The program could overwrite this, so nothing in it is trusted as an index.
struct lane_memory {
    uint64_t syscall_offset; // r10; its high bytes, with the first ones of `zero`, make a slot
    uint64_t zero, one;      // the table of system calls picks one of these, or a saved argument
    uint64_t saved[GENERAL_COUNT];
    uint64_t target;          // of the lookup that the thread asks about
    uint64_t before;          // rcx before a string instruction, or a gather's active lanes
    uint64_t syscall_address; // of the system call that is being made
    uint32_t in_syscall;      // set while the thread holds no pointer into translated code

    // For recording.
    uint64_t fs_base, syscall_number, syscall_time;
    uint64_t head;      // the slot at which the next passage goes
    uint32_t has_times; // some passage in the block has
    bool is_past_block[8];

    // We poll these, so they keep clear of what the thread writes all the time.
    alignas(256) uint64_t answer;
    uint32_t request;
    uint32_t patience; // 0 if waiting for an answer is pointless

    alignas(256) uint64_t landings[LANE_LANDINGS]; // by the low byte of a return address
    uint64_t landing_addresses[LANE_LANDINGS];     // where the program finds each of those
    uint64_t values[(RING_BLOCK_BYTES - 512) / sizeof(uint64_t) -
                    (size_t)2 * LANE_LANDINGS]; // the passage so far
    uint8_t blocks[2][2 * RING_BLOCK_BYTES]; // the last passage of one runs on into its spare half

    uint64_t counters[];
};

#define SLOT(field) ((uint32_t)offsetof(struct lane_memory, field))
#define SAVED_SLOT(reg) (SLOT(saved) + (uint32_t)sizeof(uint64_t) * (reg))
#define VALUE_SLOT(word) (SLOT(values) + (uint32_t)sizeof(uint64_t) * (word))
#define COUNTER_SLOT(counter) (SLOT(counters) + (uint32_t)sizeof(uint64_t) * (counter))
_Static_assert(SLOT(blocks) == RING_BLOCK_BYTES, "blocks begin at multiples of their size");

// The two tables of lookups belong to the address space, but end every lane, within reach of gs.
enum {
    LOOKUP_ENTRIES = 1 << 16,
    LANE_TABLE_BYTES = 2 * LOOKUP_ENTRIES * sizeof(uint64_t),
    LANE_TABLE_SLOT = LANE_BYTES - LANE_TABLE_BYTES,
    LANE_OVERFLOW_SLOT = LANE_TABLE_SLOT + LANE_TABLE_BYTES / 2,
    LANE_COUNTERS = (LANE_TABLE_SLOT - SLOT(counters)) / sizeof(uint64_t)
};

struct lane {
    struct lane_memory *memory;
    uint64_t address; // in the program
    struct cache *cache;
    struct thread *thread; // NULL while it is free
    uint64_t gs_base;      // the program's, while ours is in its place
    bool has_table;
    size_t place;   // among the running: see serve.c
    unsigned block; // of the ring, that the thread is filling
    uint32_t taken; // the slot up to which it has been delivered
};

static inline bool lane_is_in_translated_code(const struct lane *lane)
{
    return lane->thread && lane->thread->activity == THREAD_IN_CACHE &&
           !__atomic_load_n(&lane->memory->in_syscall, __ATOMIC_ACQUIRE);
}

// The lanes of one address space.
struct lanes {
    uint64_t lowest; // they are added downwards from here
    struct segment table;
    ARRAY(struct segment) segments;
    ARRAY(struct lane *) all;
    ARRAY(struct lane *) free;
};

// A lane whose counters are all 0, for a settled thread; NULL if there is no memory for one.
struct lane *lanes_take(struct lanes *lanes, struct thread *thread);
void lanes_give_back(struct lanes *lanes, struct lane *lane);

void lanes_finish(struct lanes *lanes);
