// Replays its input as a recording, into reports, filters and traces.
#include "target.h"

#include <assert.h>
#include <getopt.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/replay.h"
#include "recording/chunk.h"

enum { MOST_ARGUMENTS = 24 };

// A few bytes can stand for any number of rounds, so whatever takes events has a limit.
#define BOUNDED "--rep=each --limit=3k "

static const char *const uses[] = {
    "--regs --branches --mem --opcodes --flops --by=function --by=line --by=thread --by=process",
    "--format=callgrind --only-opcode=mov*,j*",
    "--format=json --only-function=* --marks --by=module",
    BOUNDED "--sync --footprint --format=csv",
    BOUNDED "--skip=9 --trace=xtr:/dev/null --trace=text:/dev/null --trace=sync:/dev/null",
    BOUNDED "--trace=champsim:/dev/null --trace=tejas:/dev/null --trace=lackey:/dev/null "
            "--trace=bbv,interval=9:/dev/null --trace=regcount:/dev/null --trace=leave:/dev/null",
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int file = memfd_create("recording", 0), count = 0;
    ssize_t written = write(file, data, size);
    char *arguments[MOST_ARGUMENTS] = {0}, *rest;
    char *line = xasprintf("xtrace -o /dev/null --replay /proc/self/fd/%d %s", file,
                           uses[size % COUNT_OF(uses)]);
    struct options options;

    for (char *word = strtok_r(line, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        arguments[count++] = word;
    optind = 0;

    bool parsed = options_parse(&options, count, arguments);
    assert(parsed && written == (ssize_t)size);
    replay_and_report(&options);
    options_finish(&options);
    free(line);
    close(file);
    return 0;
}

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
