// Takes a thread through its path records, and charges what they cost to its call graph.
#pragma once

#include "valgrind/guest.h"

// Gives the guest's simulator what it needs.
void charging_init(struct guest *guest);

void charging_run(struct guest_thread *thread, const uint64_t *words, size_t count);

// Callgrind counts a basic block only when the next begins, so one that ends with a client request
// is counted as things are after the request, and a thread's last block is not counted at all.
enum { MOST_BLOCK_INSTRS = 60 };

struct open_block {
    size_t count;
    struct open_instr {
        struct path_stretch *stretch;
        size_t index;
        struct costs costs;
    } instrs[MOST_BLOCK_INSTRS + REQUEST_INSTRUCTIONS];
};

// Takes the costs of that block back. If the thread was not collecting, gives those that Callgrind
// would count all the same.
void charging_take_block(struct guest_thread *thread, struct open_block *block, bool is_request);
// Charges them, if the thread is collecting.
void charging_put_block(struct guest_thread *thread, const struct open_block *block);
// Takes back the block of the system call with which a thread has ended under Callgrind.
void charging_end_thread(struct guest_thread *thread);
