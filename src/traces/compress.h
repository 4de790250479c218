// gzip, xz and zstd, a piece at a time.
//
// Each piece is compressed alone, so a file needs next to no memory between pieces, however many
// threads have one. The pieces of a gzip or xz file still make a single stream, since ChampSim
// reads no further than the first.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum compression {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_XZ,
    COMPRESSION_ZSTD,
};

// By how the name ends.
enum compression compression_of(const char *file_name);

struct compressor;

// What compressors share, because it is large and slow to allocate. Zeroed, it is ready for use.
struct compression_tables {
    struct xz_encoder *xz;
};

void compression_tables_finish(struct compression_tables *tables);

// For any but COMPRESSION_NONE.
struct compressor *compressor_create(enum compression compression,
                                     struct compression_tables *tables);
// Accepts NULL.
void compressor_destroy(struct compressor *compressor);

// Returns the file's next *packed_size bytes, which the caller frees.
void *compressor_pack(struct compressor *compressor, const void *piece, size_t size, bool last,
                      size_t *packed_size);
