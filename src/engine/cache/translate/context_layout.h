// The memory that each thread has to itself in the cache: its count slots, its ring of path records
// and room for the registers that translated code spills. The thread reaches it through gs, so
// nothing is added to its stack. A *slot* is an offset in it.
#pragma once

#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "decode/shape.h"
#include "engine/code/syscall_class.h"

enum { CONTEXT_BYTES = 11 << 19 };
// The third byte of a ring's head tells which sector it is in. A block is some whole sectors, and
// its last path record runs on into a spare one.
enum { RING_SECTOR_BYTES = 1 << 16, RING_BLOCK_SECTORS = 8 };
// We were the last to have the lines ahead of the head, perhaps on a CPU that is far away.
enum { RING_PREFETCH_BYTES = 1024 };
enum { CONTEXT_RETURN_STUBS = 256 };
enum { CONTEXT_LEASES = 32 };
// As many as fill the room up to the first block.
enum {
    CONTEXT_VALUES = (RING_SECTOR_BYTES - 768 - LOW_DESCRIPTORS - CONTEXT_LEASES) / 8 -
                     2 * CONTEXT_RETURN_STUBS - 8
};

// Code that coasts makes a request once the clock has reached this.
#define CLOCK_LIMIT (UINT64_C(1) << 32)

// Any other request is the number of an exit. For a system call, its number and its arguments are
// in `spilled`.
enum { REQUEST_LOOKUP = 0, REQUEST_SYSCALL = INT32_MAX };
// Asks only for a full ring to be emptied. The thread goes on where it is, whatever the answer.
enum { REQUEST_ROOM = REQUEST_SYSCALL - 1 };
enum { ANSWER_AWAITED = 1 }; // any other nonzero answer is the address to go on at

// The program could overwrite this, so nothing in it is trusted as an index.
struct context_memory {
    // The r10 of a system call. Its high bytes and the first bytes of `zero` are read as one word,
    // which is 0 unless r10 is too large for a file offset.
    uint64_t syscall_offset;
    // The table of system calls picks a word for each call: one of these two, or a saved argument.
    // The call is made in the cache only if that word is 0.
    uint64_t zero, one;
    uint64_t spilled[GENERAL_COUNT];
    uint64_t target;          // of the lookup that the thread asks about
    uint64_t before;          // rcx before a string instruction, a gather's lanes, or scratch
    uint64_t syscall_address; // of the system call that is being made
    uint32_t in_syscall;      // set while the thread holds no pointer into translated code

    // For recording.
    uint64_t fs_base, syscall_number, syscall_time;
    uint64_t clock;                   // the instructions that are in no path record: see clock.c
    uint64_t head;                    // the slot at which the next path record goes
    uint32_t first_timed, last_timed; // the slots of such path records as hold a time, or 0

    // For a repeatable run: see budget.h.
    int64_t budget;
    uint64_t budget_end; // the virtual time at which `budget` is 0

    // We poll these, so they keep clear of what the thread writes all the time.
    alignas(256) uint64_t answer;
    uint32_t request;
    uint32_t is_resuming; // its trap has been answered, and it has not run since
    uint32_t patience;    // nonzero if an answer is worth spinning for; 0 makes the thread trap

    alignas(256) bool plain_descriptors[LOW_DESCRIPTORS]; // for a repeatable run

    uint64_t return_stubs[CONTEXT_RETURN_STUBS];          // by the low byte of a return address
    uint64_t return_stub_addresses[CONTEXT_RETURN_STUBS]; // where the program finds each of those

    // For the inline models: see model_code.h.
    uint64_t model_moved; // by how many bytes the rounds of a string instruction have got on
    uint64_t second_way, second_missed; // of an access over two lines
    uint64_t model_stack_end;           // where the program finds that
    uint64_t model_stack[3];

    uint64_t open_call;                // see record_times.h
    bool is_past_block[UINT8_MAX + 1]; // indexed by the third byte of `head`
    uint8_t leases[CONTEXT_LEASES];    // see lease.h
    uint64_t values[CONTEXT_VALUES];   // the path record so far
    uint8_t blocks[2][(RING_BLOCK_SECTORS + 1) * RING_SECTOR_BYTES];

    uint64_t count_slots[];
};

#define SLOT(field) ((uint32_t)offsetof(struct context_memory, field))
#define SPILL_SLOT(reg) (SLOT(spilled) + (uint32_t)sizeof(uint64_t) * (reg))
#define VALUE_SLOT(word) (SLOT(values) + (uint32_t)sizeof(uint64_t) * (word))
#define SLOT_OF_COUNT(count_slot) (SLOT(count_slots) + (uint32_t)sizeof(uint64_t) * (count_slot))
_Static_assert(SLOT(blocks) == RING_SECTOR_BYTES, "blocks begin with a sector");

// The two tables of lookups belong to the address space, but end every context, within reach of gs.
enum {
    LOOKUP_ENTRIES = 1 << 16,
    CONTEXT_TABLE_BYTES = 2 * LOOKUP_ENTRIES * sizeof(uint64_t),
    CONTEXT_TABLE_SLOT = CONTEXT_BYTES - CONTEXT_TABLE_BYTES,
    CONTEXT_OVERFLOW_SLOT = CONTEXT_TABLE_SLOT + CONTEXT_TABLE_BYTES / 2,
    CONTEXT_FRONT_BYTES = 120 << 10, // for the inline models: a struct core_front
    CONTEXT_FRONT_SLOT = CONTEXT_TABLE_SLOT - CONTEXT_FRONT_BYTES,
    MOST_COUNT_SLOTS = (CONTEXT_FRONT_SLOT - SLOT(count_slots)) / sizeof(uint64_t)
};
