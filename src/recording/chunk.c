#include "recording/chunk.h"

#include <string.h>
#include <zstd.h>

#include "util/alloc.h"

enum {
    FRAME_DESCRIPTOR_AT = 4,
    FRAME_HAS_CHECKSUM = 1 << 2,
};

// zstd's parameters, of which 0 is the default.
struct effort {
    int level, shortest_match, hash_bits;
};

// Definitions and events are few. Path records set the speed of recording, and their short matches
// are not worth it.
static const struct effort for_records = {.level = 3};
static const struct effort for_paths = {.level = 1, .shortest_match = 7, .hash_bits = 12};

// Where that leaves much, it has also been slow. The next sections of the kind then get a level
// that is several times faster, and makes them larger by a half or less.
static const struct effort in_haste = {.level = -10, .shortest_match = 7, .hash_bits = 12};
enum { POOR_RATIO = 4, HASTY_SECTIONS = 15, SMALL_SECTION = 64 << 10 };

static bool pack_section(ZSTD_CCtx *compressor, const struct buffer *section, struct effort effort,
                         struct buffer *packed)
{
    size_t room = ZSTD_compressBound(section->size);

    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, effort.level);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_minMatch, effort.shortest_match);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_hashLog, effort.hash_bits);

    size_t size = ZSTD_compress2(compressor, packed->bytes + packed->size, room, section->bytes,
                                 section->size);
    if (ZSTD_isError(size)) // with that much room, only memory can run out
        return false;
    packed->size += size;
    return true;
}

static bool pack_with_fitting_effort(struct chunk *chunk, enum section which, struct buffer *packed)
{
    const struct buffer *section = &chunk->sections[which];
    uint8_t *hasty_left = &chunk->hasty_left[which];
    size_t start = packed->size;

    if (which == SECTION_RECORDS)
        return pack_section(chunk->compressor, section, for_records, packed);
    if (!pack_section(chunk->compressor, section, *hasty_left ? in_haste : for_paths, packed))
        return false;
    if (*hasty_left)
        --*hasty_left;
    else if (section->size > SMALL_SECTION && packed->size - start > section->size / POOR_RATIO)
        *hasty_left = HASTY_SECTIONS;
    return true;
}

size_t chunk_most_bytes(const struct buffer sections[SECTION_COUNT])
{
    size_t bytes = CHUNK_HEADER_SIZE;

    for (int i = 0; i < SECTION_COUNT; i++)
        bytes += ZSTD_compressBound(sections[i].size);
    return bytes;
}

bool chunk_pack_into_room(struct chunk *chunk, struct buffer *packed)
{
    size_t start = packed->size;
    uint32_t header[2];

    if (!chunk->compressor && !(chunk->compressor = ZSTD_createCCtx()))
        return false;
    packed->size += sizeof header;
    for (int i = 0; i < SECTION_COUNT; i++) {
        if (!pack_with_fitting_effort(chunk, i, packed))
            return false;
        chunk->sections[i].size = 0;
    }
    header[0] = packed->size - start - sizeof header;
    header[1] = ~header[0];
    memcpy(packed->bytes + start, header, sizeof header);
    return true;
}

void chunk_pack(struct chunk *chunk, struct buffer *packed)
{
    buffer_room(packed, chunk_most_bytes(chunk->sections));
    must_have(chunk_pack_into_room(chunk, packed) ? packed : NULL);
}

size_t chunk_size(const uint8_t header[CHUNK_HEADER_SIZE])
{
    uint32_t words[2];

    memcpy(words, header, sizeof words);
    return words[0] == ~words[1] && words[0] <= MOST_CHUNK_BYTES ? words[0] : 0;
}

static const char *unpack_section(ZSTD_DCtx *decompressor, struct buffer *section,
                                  struct cursor *packed)
{
    size_t frame_size = ZSTD_findFrameCompressedSize(packed->at, packed->end - packed->at);
    if (ZSTD_isError(frame_size))
        return ZSTD_getErrorName(frame_size);

    const uint8_t *frame = take_bytes(packed, frame_size).at;
    uint32_t magic;
    memcpy(&magic, frame, sizeof magic);
    if (magic != ZSTD_MAGICNUMBER || !(frame[FRAME_DESCRIPTOR_AT] & FRAME_HAS_CHECKSUM))
        return "a section has no checksum";

    unsigned long long size = ZSTD_getFrameContentSize(frame, frame_size);
    if (size > MOST_SECTION_BYTES)
        return "a section is larger than 16 MiB";

    section->size = 0;
    uint8_t *bytes = buffer_room(section, size + SECTION_SLACK);
    size_t result = ZSTD_decompressDCtx(decompressor, bytes, size, frame, frame_size);
    if (ZSTD_isError(result))
        return ZSTD_getErrorName(result);
    section->size = result;
    memset(bytes + result, 0, SECTION_SLACK);
    return NULL;
}

const char *chunk_unpack(struct chunk *chunk, const uint8_t *bytes, size_t size)
{
    struct cursor packed = {bytes, bytes + size, false};

    if (!chunk->decompressor)
        chunk->decompressor = must_have(ZSTD_createDCtx());
    for (int i = 0; i < SECTION_COUNT; i++) {
        const char *fault = unpack_section(chunk->decompressor, &chunk->sections[i], &packed);

        if (fault)
            return fault;
    }
    return packed.at == packed.end ? NULL : "a chunk is longer than its sections";
}

void chunk_finish(struct chunk *chunk)
{
    for (int i = 0; i < SECTION_COUNT; i++)
        buffer_finish(&chunk->sections[i]);
    ZSTD_freeCCtx(chunk->compressor);
    ZSTD_freeDCtx(chunk->decompressor);
}
