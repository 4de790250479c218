// Which module a mapping of code belongs to.
#pragma once

#include <sys/types.h>

#include <xtrace/insn.h>

// A line of /proc/TID/maps.
struct listing {
    pid_t tid;
    uint64_t start, end;
    uint64_t device, inode;
    char *path; // as the kernel wrote it; modules_find edits it in place
};

// All memory that no file backs.
extern const struct xtrace_module anonymous_module;

// The result lives until xtrace exits. `earlier` is the module that was at the same address when
// we last looked, or NULL.
const struct xtrace_module *modules_find(const struct listing *listing,
                                         const struct xtrace_module *earlier);
