#include "decode/stencil.h"

#include <string.h>

#include "decode/decode.h"
#include "util/hash.h"
#include "util/map.h"
#include "util/pool.h"

// By a hash of their heads, none of which begins another.
static struct map known, unknown;
static struct pool pool;

// A bit for each size of head that is known to begin like this, so that few need be tried.
static uint16_t *head_sizes(const uint8_t *bytes, size_t size)
{
    enum { REX = 0x40, ESCAPE = 0x0f };
    static uint16_t sizes[3][UINT8_MAX + 1];

    if (size > 1 && ((bytes[0] & 0xf0) == REX || bytes[0] == ESCAPE))
        return &sizes[bytes[0] == ESCAPE ? 2 : 1][bytes[1]];
    return &sizes[0][bytes[0]];
}

static uint64_t key_of(const uint8_t *bytes, size_t size)
{
    uint64_t key = HASH_START;

    for (size_t i = 0; i < size; i++)
        key = hash_mix(key, bytes[i]);
    return key;
}

static size_t head_size(const struct stencil *stencil)
{
    return stencil->shape.length ? stencil->shape.head : stencil->size;
}

// Leaves `key` where the stencil is, or belongs.
static struct stencil *look_up(const struct map *map, uint64_t *key, const uint8_t *head,
                               size_t size)
{
    struct stencil *stencil;

    MAP_FOR_EACH_CANDIDATE(stencil, map, *key) {
        if (head_size(stencil) == size && !memcmp(stencil->bytes, head, size))
            break;
    }
    return stencil;
}

static struct stencil *add(const uint8_t *bytes, size_t size)
{
    struct stencil fresh = {.shape = shape_of(bytes, size)};
    struct map *map = fresh.shape.length ? &known : &unknown;

    fresh.size = fresh.shape.length ? fresh.shape.length : size;
    memcpy(fresh.bytes, bytes, fresh.size);

    uint64_t key = key_of(bytes, head_size(&fresh));
    struct stencil *stencil = look_up(map, &key, bytes, head_size(&fresh));
    if (!stencil) {
        stencil = pool_take(&pool, sizeof *stencil);
        *stencil = fresh;
        stencil->number = known.count + unknown.count;
        if (map == &known)
            *head_sizes(bytes, size) |= 1U << fresh.shape.head;
        map_put(map, key, stencil);
    }
    return stencil;
}

struct stencil *stencil_find(const uint8_t *bytes, size_t size)
{
    if (size > XTRACE_MAX_LENGTH)
        size = XTRACE_MAX_LENGTH;
    for (unsigned left = *head_sizes(bytes, size) % (2U << size); left; left &= left - 1) {
        size_t head = __builtin_ctz(left);
        uint64_t key = key_of(bytes, head);
        struct stencil *stencil = look_up(&known, &key, bytes, head);

        if (stencil && stencil->size <= size)
            return stencil;
    }
    return add(bytes, size);
}

const struct xtrace_op *stencil_op(struct stencil *stencil, const uint8_t *bytes)
{
    if (!stencil->op)
        stencil->op = decode(stencil->bytes, stencil->size);

    const struct xtrace_op *model = stencil->op;
    const struct shape *shape = &stencil->shape;
    if (!memcmp(bytes, stencil->bytes, stencil->size))
        return model;

    struct xtrace_op *op = pool_take(&pool, sizeof *op);
    int64_t change =
        (int64_t)shape_displacement(shape, bytes) - shape_displacement(shape, stencil->bytes);
    *op = *model;
    memcpy(op->bytes, bytes, stencil->size);
    if (!shape->displaces_operand) {
        op->branch_displacement += change;
    } else if (change && op->memory_count) {
        // With two memory operands, the one that the encoding names is read, or follows a pop's.
        size_t size = op->memory_count * sizeof *op->memory;
        struct xtrace_memory_operand *memory = memcpy(pool_take(&pool, size), op->memory, size);

        memory[op->memory_count > 1 && shape->opcode == 0x8f].displacement += change;
        op->memory = memory;
    }
    return op;
}
