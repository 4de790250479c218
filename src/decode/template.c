#include "decode/template.h"

#include <string.h>

#include "decode/decode.h"
#include "util/hash.h"
#include "util/map.h"
#include "util/pool.h"

// A bit for each size of head that is known to begin like this, so that few need be tried.
static uint16_t *head_sizes(struct template_table *table, const uint8_t *bytes, size_t size)
{
    enum { REX = 0x40, ESCAPE = 0x0f };

    if (size > 1 && ((bytes[0] & 0xf0) == REX || bytes[0] == ESCAPE))
        return &table->head_sizes[bytes[0] == ESCAPE ? 2 : 1][bytes[1]];
    return &table->head_sizes[0][bytes[0]];
}

static uint64_t key_of(const uint8_t *bytes, size_t size)
{
    uint64_t key = HASH_START;

    for (size_t i = 0; i < size; i++)
        key = hash_mix(key, bytes[i]);
    return key;
}

static size_t head_size(const struct insn_template *template)
{
    return template->shape.length ? template->shape.head : template->size;
}

// Leaves `key` where the template is, or belongs.
static struct insn_template *look_up(const struct map *map, uint64_t *key, const uint8_t *head,
                                     size_t size)
{
    struct insn_template *template;

    MAP_FOR_EACH_CANDIDATE(template, map, *key) {
        if (head_size(template) == size && !memcmp(template->bytes, head, size))
            break;
    }
    return template;
}

static struct insn_template *add(struct template_table *table, const uint8_t *bytes, size_t size)
{
    struct insn_template fresh = {.table = table, .shape = shape_of(bytes, size)};
    struct map *map = fresh.shape.length ? &table->known : &table->unknown;

    fresh.size = fresh.shape.length ? fresh.shape.length : size;
    memcpy(fresh.bytes, bytes, fresh.size);

    uint64_t key = key_of(bytes, head_size(&fresh));
    struct insn_template *template = look_up(map, &key, bytes, head_size(&fresh));
    if (!template) {
        template = pool_take(&table->decoder->records, sizeof *template);
        *template = fresh;
        template->number = table->known.count + table->unknown.count;
        if (map == &table->known)
            *head_sizes(table, bytes, size) |= 1U << fresh.shape.head;
        map_put(map, key, template);
    }
    return template;
}

struct insn_template *template_find(struct template_table *table, const uint8_t *bytes, size_t size)
{
    if (size > XTRACE_MAX_LENGTH)
        size = XTRACE_MAX_LENGTH;
    for (unsigned left = *head_sizes(table, bytes, size) % (2U << size); left; left &= left - 1) {
        size_t head = __builtin_ctz(left);
        uint64_t key = key_of(bytes, head);
        struct insn_template *template = look_up(&table->known, &key, bytes, head);

        if (template && template->size <= size)
            return template;
    }
    return add(table, bytes, size);
}

const struct xtrace_op *template_op(struct insn_template *template, const uint8_t *bytes)
{
    struct decoder *decoder = template->table->decoder;

    if (!template->op)
        template->op = decode(decoder, template->bytes, template->size);

    const struct xtrace_op *model = template->op;
    const struct shape *shape = &template->shape;
    if (!memcmp(bytes, template->bytes, template->size))
        return model;

    struct xtrace_op *op = pool_take(&decoder->records, sizeof *op);
    int64_t change =
        (int64_t)shape_displacement(shape, bytes) - shape_displacement(shape, template->bytes);
    *op = *model;
    memcpy(op->bytes, bytes, template->size);
    if (!shape->displaces_operand) {
        op->branch_displacement += change;
    } else if (change && op->memory_count) {
        // With two memory operands, the one that the encoding names is read, or follows a pop's.
        size_t size = op->memory_count * sizeof *op->memory;
        struct xtrace_memory_operand *memory =
            memcpy(pool_take(&decoder->records, size), op->memory, size);

        memory[op->memory_count > 1 && shape->opcode == 0x8f].displacement += change;
        op->memory = memory;
    }
    return op;
}
