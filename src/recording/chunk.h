// A chunk of a recording: its sections, and the checksummed zstd frames that hold them.
#pragma once

#include "recording/bytes.h"
#include "recording/xtr_format.h"

// Zeroed, it is empty.
struct chunk {
    struct buffer sections[SECTION_COUNT];
    struct ZSTD_CCtx_s *compressor;
    uint8_t hasty_left[SECTION_COUNT]; // how many more of each are packed with less effort
    struct ZSTD_DCtx_s *decompressor;
};

enum {
    // This much can be read past the end of an unpacked section: more than a path record takes.
    SECTION_SLACK = MOST_WORDS * LONGEST_NUMBER
};

// Appends the chunk, with its header, to `packed`, and empties the sections.
void chunk_pack(struct chunk *chunk, struct buffer *packed);
// The same, where `packed` has room for chunk_most_bytes more. It raises no failure, and returns
// false if there is no memory.
bool chunk_pack_into_room(struct chunk *chunk, struct buffer *packed);
size_t chunk_most_bytes(const struct buffer sections[SECTION_COUNT]);

// How many bytes follow this header; 0 if it is damaged.
size_t chunk_size(const uint8_t header[CHUNK_HEADER_SIZE]);

// Fills the sections from the bytes that follow a header. Returns NULL, or what is wrong.
const char *chunk_unpack(struct chunk *chunk, const uint8_t *bytes, size_t size);

void chunk_finish(struct chunk *chunk);
