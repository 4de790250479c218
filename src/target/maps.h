// The layout of an address space, from /proc/PID/maps.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include <xtrace/insn.h>

#include "target/modules.h"
#include "util/array.h"

enum { PAGE_BYTES = 4096 };

struct mapping {
    uint64_t start, end;
    bool readable, executable;
    bool changeable; // its bytes can change with no system call
    bool shared;     // with other processes, or with the kernel
    enum { BACKING_ANONYMOUS, BACKING_FIRST_STACK, BACKING_OTHER } backing;
    const struct xtrace_module *module; // of executable mappings only; lives until xtrace exits
    uint64_t offset;                    // of `start` in the module
};

struct maps {
    struct module_table *modules;
    int fd;    // kept open, since a process that turns non-dumpable refuses new opens
    pid_t tid; // it was opened through this thread, and can be read until that is reaped
    ARRAY(struct mapping) known;
};

// Sets errno on failure.
bool maps_init(struct maps *maps, struct module_table *modules, pid_t tid);
void maps_finish(struct maps *maps);

// Opens it anew through another thread. False, with nothing changed, if that is not possible.
bool maps_reopen(struct maps *maps, pid_t tid);

// Reads the layout anew. Pointers to mappings last until then, which maps_find_code may do too.
void maps_refresh(struct maps *maps);
// The same, but only as far as the mapping at that address.
void maps_refresh_up_to(struct maps *maps, uint64_t address);

// The mapping that is known to be at an address, or NULL.
const struct mapping *maps_find(const struct maps *maps, uint64_t address);

// The executable mapping at an address, or NULL. It is current if the functions below have been
// told of every change to executable memory.
const struct mapping *maps_find_code(struct maps *maps, uint64_t address);

// Ranges are of whole pages, and not empty.
void maps_forget(struct maps *maps, uint64_t start, uint64_t end);
// Whether any of a range is known to be executable.
bool maps_have_code(const struct maps *maps, uint64_t start, uint64_t end);
// Whether all of a range is known to be private memory with no file behind it.
bool maps_is_anonymous(const struct maps *maps, uint64_t start, uint64_t end);
// The range has become such memory, with those PROT_ bits. This spares us reading the layout.
void maps_note_anonymous(struct maps *maps, uint64_t start, uint64_t end, int protection);
