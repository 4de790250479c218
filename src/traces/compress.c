#include "traces/compress.h"

#include <stdlib.h>
#include <string.h>

#define ZLIB_CONST
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "util/alloc.h"

// The quick settings: a trace is long, and the program waits for us.
enum {
    GZIP_LEVEL = 2,
    GZIP_MEMORY_LEVEL = 8,
    XZ_PRESET = 1,
    ZSTD_LEVEL = 3,
};

enum {
    FRAMING_SIZE = 64 // room for a header and a trailer
};

struct xz_encoder {
    lzma_stream stream;
};

struct compressor {
    struct compression_tables *tables;
    enum compression compression;
    bool begun;
    struct {
        uint32_t crc, size;
    } gzip_trailer;
    lzma_index *xz_index;
};

enum compression compression_of(const char *file_name)
{
    const char *extension = strrchr(file_name, '.');

    if (!extension)
        return COMPRESSION_NONE;
    if (strcmp(extension, ".gz") == 0)
        return COMPRESSION_GZIP;
    if (strcmp(extension, ".xz") == 0)
        return COMPRESSION_XZ;
    return strcmp(extension, ".zst") == 0 ? COMPRESSION_ZSTD : COMPRESSION_NONE;
}

struct compressor *compressor_create(enum compression compression,
                                     struct compression_tables *tables)
{
    struct compressor *compressor = xcalloc(1, sizeof *compressor);

    compressor->compression = compression;
    compressor->tables = tables;
    if (compression == COMPRESSION_XZ && !tables->xz)
        tables->xz = xcalloc(1, sizeof *tables->xz);
    if (compression == COMPRESSION_XZ)
        compressor->xz_index = must_have(lzma_index_init(NULL));
    return compressor;
}

void compression_tables_finish(struct compression_tables *tables)
{
    if (tables->xz)
        lzma_end(&tables->xz->stream);
    free(tables->xz);
}

void compressor_destroy(struct compressor *compressor)
{
    if (compressor)
        lzma_index_end(compressor->xz_index, NULL);
    free(compressor);
}

// With room enough for its output, a compressor can fail only for want of memory.
static void must_succeed(bool success)
{
    if (!success)
        must_have(NULL);
}

static void *pack_gzip(struct compressor *compressor, const void *piece, size_t size, bool last,
                       size_t *used)
{
    static const uint8_t header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3};
    z_stream stream = {.next_in = piece, .avail_in = size};

    must_succeed(deflateInit2(&stream, GZIP_LEVEL, Z_DEFLATED, -MAX_WBITS, GZIP_MEMORY_LEVEL,
                              Z_DEFAULT_STRATEGY) == Z_OK);

    size_t room = deflateBound(&stream, size) + FRAMING_SIZE;
    uint8_t *packed = must_have(malloc(room));
    stream.next_out = compressor->begun ? packed : mempcpy(packed, header, sizeof header);
    stream.avail_out = room - sizeof header - sizeof compressor->gzip_trailer;
    must_succeed(deflate(&stream, last ? Z_FINISH : Z_SYNC_FLUSH) >= Z_OK);
    deflateEnd(&stream);

    uint8_t *end = stream.next_out;
    compressor->gzip_trailer.crc = crc32(compressor->gzip_trailer.crc, piece, size);
    compressor->gzip_trailer.size += size;
    if (last)
        end = mempcpy(end, &compressor->gzip_trailer, sizeof compressor->gzip_trailer);
    *used = end - packed;
    return packed;
}

static void add_xz_block(lzma_stream *encoder, lzma_index *index, const void *piece, size_t size,
                         uint8_t *packed, size_t *used, size_t room)
{

    lzma_options_lzma settings;
    lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &settings}, {LZMA_VLI_UNKNOWN, NULL}};
    lzma_block block = {.check = LZMA_CHECK_CRC64,
                        .filters = filters,
                        .compressed_size = LZMA_VLI_UNKNOWN,
                        .uncompressed_size = LZMA_VLI_UNKNOWN};

    lzma_lzma_preset(&settings, XZ_PRESET);
    must_succeed(lzma_block_header_size(&block) == LZMA_OK &&
                 lzma_block_header_encode(&block, packed + *used) == LZMA_OK &&
                 lzma_block_encoder(encoder, &block) == LZMA_OK);
    encoder->next_in = piece;
    encoder->avail_in = size;
    encoder->next_out = packed + *used + block.header_size;
    encoder->avail_out = room - *used - block.header_size;
    must_succeed(lzma_code(encoder, LZMA_FINISH) == LZMA_STREAM_END);
    *used = encoder->next_out - packed;
    must_succeed(lzma_index_append(index, NULL, lzma_block_unpadded_size(&block), size) == LZMA_OK);
}

static void *pack_xz(struct compressor *compressor, const void *piece, size_t size, bool last,
                     size_t *used)
{
    lzma_index *index = compressor->xz_index;
    lzma_stream_flags flags = {.check = LZMA_CHECK_CRC64};
    size_t room = lzma_stream_buffer_bound(size + size / 8) + (last ? lzma_index_size(index) : 0);
    uint8_t *packed = must_have(malloc(room));

    *used = 0;
    if (!compressor->begun) {
        must_succeed(lzma_stream_header_encode(&flags, packed) == LZMA_OK);
        *used += LZMA_STREAM_HEADER_SIZE;
    }
    if (size)
        add_xz_block(&compressor->tables->xz->stream, index, piece, size, packed, used, room);
    if (last) {
        flags.backward_size = lzma_index_size(index);
        must_succeed(lzma_index_buffer_encode(index, packed, used, room) == LZMA_OK &&
                     lzma_stream_footer_encode(&flags, packed + *used) == LZMA_OK);
        *used += LZMA_STREAM_HEADER_SIZE;
    }
    return packed;
}

static void *pack_zstd(const void *piece, size_t size, size_t *used)
{
    size_t room = ZSTD_compressBound(size);
    void *packed = must_have(malloc(room));

    *used = ZSTD_compress(packed, room, piece, size, ZSTD_LEVEL);
    must_succeed(!ZSTD_isError(*used));
    return packed;
}

void *compressor_pack(struct compressor *compressor, const void *piece, size_t size, bool last,
                      size_t *packed_size)
{
    void *packed;

    if (compressor->compression == COMPRESSION_GZIP)
        packed = pack_gzip(compressor, piece, size, last, packed_size);
    else if (compressor->compression == COMPRESSION_XZ)
        packed = pack_xz(compressor, piece, size, last, packed_size);
    else
        packed = pack_zstd(piece, size, packed_size);
    compressor->begun = true;
    return packed;
}
