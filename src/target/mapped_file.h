// Finds a *way* to a file that a process has mapped: a path by which xtrace can open it, even after
// the process has ended or the file has lost its name.
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "target/holdings.h"
#include <stdint.h>

// A line of /proc/TID/maps.
struct maps_line {
    pid_t tid;
    uint64_t start, end;
    uint64_t device, inode;
    char *path; // as the kernel wrote it; modules_find edits it in place
};

struct mapped_file {
    char *way;          // a path by which xtrace can open it, or NULL
    const char *fault;  // why there is no way
    bool held;          // the way is one of the holdings
    bool unlinked_code; // it has no name and is no ELF file, as the memory of a JIT compiler
    struct stat status; // when it was found
    const char *root;   // the way to the process's root; NULL if that is ours
    size_t root_length; // how much of the listed path only leads to that root
    char *directory;    // the way to the file's directory, or NULL
};

// Fills `way` and `status`, or else `fault`. The way lasts only as long as the process stays put.
// `hint` is a path to try first, or NULL.
struct mapped_file mapped_file_find(const struct maps_line *entry, bool is_deleted,
                                    const char *hint);

// Makes the way to a file that was just found a lasting one, and adds the root and the directory.
void mapped_file_keep(struct mapped_file *file, const struct maps_line *entry,
                      struct holdings *holdings);

// Returns a descriptor for reading; or -1, and why in `fault`. `path` is the one that was listed.
int mapped_file_open(const struct mapped_file *file, const char *path, const char **fault);

// Sets the entry's device and inode to those that a mapping of the regular file at `way` shows,
// which on overlayfs and btrfs differ from those of stat. False if it cannot be mapped.
bool mapped_file_identify(const char *way, struct maps_line *entry);
