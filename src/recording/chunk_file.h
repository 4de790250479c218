// A recording's file, read a chunk at a time. It need not be seekable.
#pragma once

#include <stdio.h>

#include "recording/chunk.h"

struct chunk_file {
    FILE *file;
    const char *path;
    uint64_t offset, next_offset; // in the file, of the current chunk and of the next
    uint64_t chunk_number;
    struct buffer packed;
    struct chunk chunk;
    struct cursor sections[SECTION_COUNT]; // what is left of them
    char *fault;                           // a whole message, once something is wrong
    uint32_t version;
};

// These return false after setting `fault`. Either way, the caller finishes the file.

// Reads the header. `path` must outlive the file.
bool chunk_file_open(struct chunk_file *file, const char *path);
// Checks that the last chunk is used up, and unpacks the next.
bool chunk_file_next(struct chunk_file *file);
// Checks that the last chunk is used up, and that nothing follows it.
bool chunk_file_end(struct chunk_file *file);
// For a fault in the present chunk.
bool chunk_file_damaged(struct chunk_file *file, const char *why);

void chunk_file_finish(struct chunk_file *file);
