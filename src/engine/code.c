#include "engine/code.h"

#include <string.h>

#include "decode/decode.h"
#include "util/map.h"
#include "util/pool.h"

// The first two maps are keyed by a hash. On a collision, the next key up is tried.
static struct map encodings;
static struct map displaced; // instructions whose address another has taken since
static struct map latest;    // by address
static struct pool pool;
static uint32_t record_count;

static uint64_t mix(uint64_t first, uint64_t second)
{
    return (first ^ first >> 29) * 0xbf58476d1ce4e5b9U + second;
}

static struct encoding *intern_encoding(const uint8_t *bytes, size_t available)
{
    unsigned length = shape_length(bytes, available);
    size_t size = length ? length : available;
    uint64_t words[2] = {0};

    memcpy(words, bytes, size);

    uint64_t key = mix(words[0], words[1]);
    struct encoding *encoding;
    for (; (encoding = map_get(&encodings, key)); key++) {
        if (encoding->size == size && !memcmp(encoding->bytes, bytes, size))
            return encoding;
    }
    encoding = pool_take(&pool, sizeof *encoding);
    encoding->shape = shape_of(bytes, size);
    encoding->size = size;
    memcpy(encoding->bytes, bytes, size);
    map_put(&encodings, key, encoding);
    return encoding;
}

static bool same_place(const struct code *one, const struct code *other)
{
    return one->insn.address == other->insn.address && one->insn.module == other->insn.module &&
           one->insn.offset == other->insn.offset;
}

// The equal of `wanted` among the displaced, or NULL with the key at which it belongs.
static struct code *find_displaced(const struct code *wanted, uint64_t *key)
{
    struct code *code;

    *key =
        mix(mix(wanted->insn.address, (uintptr_t)wanted->encoding), (uintptr_t)wanted->insn.module);
    while ((code = map_get(&displaced, *key)) &&
           !(same_place(code, wanted) && code->encoding == wanted->encoding))
        ++*key;
    return code;
}

static bool still_holds(const struct encoding *encoding, const uint8_t *bytes, size_t size)
{
    // More bytes may complete an instruction that was cut off.
    return (encoding->shape.length ? encoding->size <= size : encoding->size == size) &&
           !memcmp(encoding->bytes, bytes, encoding->size);
}

struct code *code_intern(const struct mapping *mapping, uint64_t address, const uint8_t *bytes,
                         size_t size)
{
    struct code wanted = {.insn = {.address = address,
                                   .module = mapping->module,
                                   .offset = address - mapping->start + mapping->offset}};
    struct code *previous = map_get(&latest, address), *code = NULL;

    if (size > XTRACE_MAX_LENGTH)
        size = XTRACE_MAX_LENGTH;
    if (previous && same_place(previous, &wanted) && still_holds(previous->encoding, bytes, size))
        return previous;

    wanted.encoding = intern_encoding(bytes, size);
    if (previous) {
        uint64_t key;

        find_displaced(previous, &key);
        map_put(&displaced, key, previous);
        code = find_displaced(&wanted, &key);
    }
    if (!code) {
        code = pool_take(&pool, sizeof *code);
        *code = wanted;
    }
    map_put(&latest, address, code);
    return code;
}

const struct xtrace_insn *code_record(struct code *code)
{
    struct encoding *encoding = code->encoding;

    if (!code->insn.op) {
        if (!encoding->op)
            encoding->op = decode(encoding->bytes, encoding->size);
        code->insn.op = encoding->op;
        code->insn.number = record_count++;
    }
    return &code->insn;
}
