// Descriptors that keep files and directories within reach until xtrace exits.
//
// They are O_PATH ones, which the program's locks, leases and writes do not notice. But each keeps
// its mount busy, and a deleted file's blocks in use, so their number and size are limited.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/array.h"

struct holding {
    int fd;
    uint64_t mount, device, inode;
    char *way;       // the path by which xtrace opens it
    bool in_the_way; // it would make an unmount fail
};

// Zeroed, it is empty.
struct holdings {
    ARRAY(struct holding) all;
    uint64_t precaution_bytes;
};

// Both return a lasting path to what `path` leads to now, or NULL.

// For what will be out of reach otherwise.
const char *holdings_add(struct holdings *holdings, const char *path);

// For a file that has a name, but may lose it. Refuses wherever the program could notice.
const char *holdings_add_as_precaution(struct holdings *holdings, const char *path);

// Whether a holding keeps a mount busy that the program may want to unmount.
bool holdings_are_in_the_way(const struct holdings *holdings);

// Gives those holdings up. Their paths then lead to /dev/null.
void holdings_make_way(struct holdings *holdings);
