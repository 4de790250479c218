#include "engine/code.h"

#include <string.h>

#include "util/hash.h"
#include "util/map.h"
#include "util/pool.h"

// Neighbours are translated together, so a search for one leaves the others in the CPU's cache.
enum { LINE_BYTES = 32 };

static struct map lines;     // the latest instruction at each address, chained by line
static struct map displaced; // earlier ones, by a hash
static struct pool pool;
static uint32_t record_count;

static bool same_place(const struct code *one, const struct code *other)
{
    return one->insn.address == other->insn.address && one->insn.module == other->insn.module &&
           one->insn.offset == other->insn.offset;
}

static bool same_code(const struct code *one, const struct code *other)
{
    return same_place(one, other) && one->stencil == other->stencil &&
           !memcmp(one->bytes, other->bytes, sizeof one->bytes);
}

// The equal of `wanted` among the displaced, or NULL with the key at which it belongs.
static struct code *find_displaced(const struct code *wanted, uint64_t *key)
{
    struct code *code;

    *key = hash_mix(hash_mix(HASH_START, wanted->insn.address), (uintptr_t)wanted->insn.module);
    for (size_t i = 0; i < wanted->stencil->size; i++)
        *key = hash_mix(*key, wanted->bytes[i]);
    MAP_FOR_EACH_CANDIDATE(code, &displaced, *key) {
        if (same_code(code, wanted))
            break;
    }
    return code;
}

static struct code *displace(struct code *previous, const struct code *wanted)
{
    uint64_t key;

    find_displaced(previous, &key);
    map_put(&displaced, key, previous);
    return find_displaced(wanted, &key);
}

static struct code **line_of(uint64_t address)
{
    static struct code **line;
    static uint64_t number;

    if (line && number == address / LINE_BYTES)
        return line;
    number = address / LINE_BYTES;
    line = map_get(&lines, number);
    if (!line) {
        line = pool_take(&pool, sizeof(struct code *));
        map_put(&lines, number, line);
    }
    return line;
}

struct code *code_intern(const struct mapping *mapping, uint64_t address, const uint8_t *bytes,
                         size_t size)
{
    struct code wanted = {.insn = {.address = address,
                                   .module = mapping->module,
                                   .offset = address - mapping->start + mapping->offset}};
    struct code **link = line_of(address), *code = NULL;

    while (*link && (*link)->insn.address != address)
        link = &(*link)->next_in_line;

    struct code *previous = *link;
    unsigned length = previous ? code_shape(previous)->length : 0;
    if (length && length <= size && same_place(previous, &wanted) &&
        !memcmp(previous->bytes, bytes, length))
        return previous;

    wanted.stencil = stencil_find(bytes, size);
    memcpy(wanted.bytes, bytes, wanted.stencil->size);
    if (previous)
        code = displace(previous, &wanted);
    if (!code) {
        code = pool_take(&pool, sizeof *code);
        *code = wanted;
    }
    code->next_in_line = previous ? previous->next_in_line : NULL;
    *link = code;
    return code;
}

const struct xtrace_insn *code_record(struct code *code)
{
    if (!code->insn.op) {
        code->insn.op = stencil_op(code->stencil, code->bytes);
        code->insn.number = record_count++;
    }
    return &code->insn;
}
