// Changes a recording in ways that get past its checksums.
#include <stdlib.h>
#include <string.h>

#include "recording/chunk.h"
#include "target.h"

// The size of the chunk at `offset`, with its header; 0 if no whole one is there.
static size_t whole_chunk_at(const uint8_t *data, size_t size, size_t offset)
{
    size_t length = offset + CHUNK_HEADER_SIZE <= size ? chunk_size(data + offset) : 0;

    return length && offset + CHUNK_HEADER_SIZE + length <= size ? CHUNK_HEADER_SIZE + length : 0;
}

static size_t choose_chunk(const uint8_t *data, size_t size, unsigned *seed)
{
    size_t chosen = 0, length;

    for (size_t at = FILE_HEADER_SIZE, seen = 0; (length = whole_chunk_at(data, size, at));
         at += length) {
        seen += length;
        if (rand_r(seed) % seen < length)
            chosen = at;
    }
    return chosen;
}

// Mostly changes a section and packs it again, so that the checksum hides nothing from the reader.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    static struct chunk chunk;
    static struct buffer changed;
    size_t at = rand_r(&seed) % 16 ? choose_chunk(data, size, &seed) : 0;
    size_t length = at ? whole_chunk_at(data, size, at) : 0;

    if (!at || chunk_unpack(&chunk, data + at + CHUNK_HEADER_SIZE, length - CHUNK_HEADER_SIZE))
        return LLVMFuzzerMutate(data, size, room);

    struct buffer *section =
        &chunk.sections[rand_r(&seed) % 2 ? SECTION_RECORDS : rand_r(&seed) % SECTION_COUNT];
    section->size = LLVMFuzzerMutate(section->bytes, section->size, section->size + 64);

    changed.size = 0;
    put_bytes(&changed, data, at);
    chunk_pack(&chunk, &changed);
    put_bytes(&changed, data + at + length, size - at - length);
    if (changed.size > room)
        return size;
    memcpy(data, changed.bytes, changed.size);
    return changed.size;
}
