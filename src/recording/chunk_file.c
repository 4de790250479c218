#include "recording/chunk_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

static bool fail(struct chunk_file *file, char *fault)
{
    file->fault = fault;
    return false;
}

bool chunk_file_damaged(struct chunk_file *file, const char *why)
{
    return fail(
        file, xasprintf("%s is damaged at offset %" PRIu64 ": %s", file->path, file->offset, why));
}

// After a read that came up short.
static bool fail_to_read(struct chunk_file *file)
{
    if (ferror(file->file))
        return fail(file, xasprintf("cannot read %s at offset %" PRIu64 ": %m", file->path,
                                    file->next_offset));
    return fail(file,
                xasprintf("%s is truncated at offset %" PRIu64 "; its whole chunks end at %" PRIu64,
                          file->path, file->next_offset, file->offset));
}

static bool read_bytes(struct chunk_file *file, void *bytes, size_t count)
{
    size_t got = fread(bytes, 1, count, file->file);

    file->next_offset += got;
    return got == count;
}

bool chunk_file_open(struct chunk_file *file, const char *path)
{
    uint8_t header[FILE_HEADER_SIZE];
    uint32_t version;

    *file = (struct chunk_file){.file = fopen(path, "re"), .path = path};
    if (!file->file)
        return fail(file, xasprintf("cannot read %s: %m", path));

    bool whole = read_bytes(file, header, sizeof header);
    if (memcmp(header, RECORDING_MAGIC,
               file->next_offset < MAGIC_SIZE ? file->next_offset : MAGIC_SIZE) != 0)
        return fail(file, xasprintf("%s is not a recording; --trace=xtr writes one", path));
    if (!whole)
        return fail_to_read(file);
    memcpy(&version, header + MAGIC_SIZE, sizeof version);
    if (version > RECORDING_VERSION)
        return fail(file, xasprintf("%s is a recording of version %" PRIu32
                                    ", which needs a newer xtrace; this one reads up to %d",
                                    path, version, RECORDING_VERSION));
    file->version = version;
    return version || chunk_file_damaged(file, "there is no version 0");
}

static bool leave_chunk(struct chunk_file *file)
{
    for (int i = 0; i < SECTION_COUNT; i++) {
        if (file->sections[i].at != file->sections[i].end)
            return chunk_file_damaged(file, "a chunk holds more than its records account for");
    }
    file->offset = file->next_offset;
    return true;
}

bool chunk_file_next(struct chunk_file *file)
{
    uint8_t header[CHUNK_HEADER_SIZE];

    if (!leave_chunk(file))
        return false;
    if (!read_bytes(file, header, sizeof header))
        return fail_to_read(file);

    size_t size = chunk_size(header);
    if (!size)
        return chunk_file_damaged(file, "no chunk begins there");

    uint8_t *packed = buffer_room(&file->packed, size);
    if (!read_bytes(file, packed, size))
        return fail_to_read(file);

    const char *why = chunk_unpack(&file->chunk, packed, size);
    if (why)
        return chunk_file_damaged(file, why);
    for (int i = 0; i < SECTION_COUNT; i++)
        file->sections[i] = cursor_over(&file->chunk.sections[i]);

    struct cursor *records = &file->sections[SECTION_RECORDS];
    return cursor_require(records, take_number(records) == file->chunk_number++) ||
           chunk_file_damaged(file, "a chunk is missing or out of order");
}

bool chunk_file_end(struct chunk_file *file)
{
    return leave_chunk(file) && (fgetc(file->file) == EOF ||
                                 chunk_file_damaged(file, "something follows the recording's end"));
}

void chunk_file_finish(struct chunk_file *file)
{
    if (file->file)
        fclose(file->file);
    buffer_finish(&file->packed);
    chunk_finish(&file->chunk);
    free(file->fault);
}
