// The memory of an address space, through /proc/PID/mem, which ignores page protections.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "target/maps.h"

struct memory {
    int fd; // kept open, since a process that turns non-dumpable refuses new opens
    struct maps maps;
    uint64_t syscall_address; // where memory_find_syscall last found one
};

// Sets errno on failure, and leaves nothing to finish.
bool memory_init(struct memory *memory, struct module_table *modules, pid_t tid);
void memory_finish(struct memory *memory);

// Returns how many bytes could be read.
size_t memory_read_some(const struct memory *memory, uint64_t address, void *bytes, size_t size);
bool memory_read(const struct memory *memory, uint64_t address, void *bytes, size_t size);
// 0 if it cannot be read.
uint64_t memory_word(const struct memory *memory, uint64_t address);
bool memory_write(const struct memory *memory, uint64_t address, const void *bytes, size_t size);

// The address of a `syscall` instruction in the program's own code, or 0.
uint64_t memory_find_syscall(struct memory *memory);
