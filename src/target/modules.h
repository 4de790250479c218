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

// To be told of each mmap that has succeeded. A file without a name can be reached only until the
// program closes it, unless we are root.
void modules_follow_mmap(pid_t tid, const uint64_t *arguments);

// Never NULL; see target/mapped_file.h.
const struct mapped_file *modules_file(const struct xtrace_module *module);

// Lets go of the files that would make an unmount fail, after a last call of `read` for each module
// that may be among them.
void modules_make_way_for_unmount(void (*read)(const struct xtrace_module *module));
