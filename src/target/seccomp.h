// A process's seccomp filters. They apply to the system calls that we make it run too, and may kill
// it for one, so we keep copies and ask those first.
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>

#include "target/memory.h"

// Zeroed, it allows everything. Each thread may have filters of its own; this holds those of all.
struct filters {
    ARRAY(struct sock_fprog) programs;
    bool is_unknown; // there is one that we could not read, so nothing counts as allowed
};

void filters_copy(struct filters *copy, const struct filters *filters);
void filters_finish(struct filters *filters);

// Adds the filter whose struct sock_fprog is at that address in the program. Returns a handle for
// filters_remove, or NULL if nothing was added.
const void *filters_add(struct filters *filters, const struct memory *memory, uint64_t address);
void filters_remove(struct filters *filters, const void *handle);

// Adds the filters of a stopped thread. False if the kernel will not show them, which takes
// CAP_SYS_ADMIN and a tracer that has no filter itself.
bool filters_fetch(struct filters *filters, pid_t tid);

// The result of the strictest filter, such as SECCOMP_RET_ALLOW, for an x86-64 call. `next` is the
// address after its `syscall` instruction.
uint32_t filters_judge(const struct filters *filters, long number, const uint64_t arguments[6],
                       uint64_t next);

static inline bool filters_allow(const struct filters *filters, long number,
                                 const uint64_t arguments[6], uint64_t next)
{
    uint32_t action = filters_judge(filters, number, arguments, next) & SECCOMP_RET_ACTION_FULL;

    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

// Whether it may matter from which address a call is made.
bool filters_read_addresses(const struct filters *filters);
