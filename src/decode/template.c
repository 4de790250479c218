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

// A head that is no longer is its own key, together with its size.
enum { LONGEST_EXACT = 7, SIZE_SHIFT = 8 * LONGEST_EXACT };

static uint64_t first_word(const uint8_t *bytes, size_t size)
{
    uint64_t word = 0;

    if (size >= sizeof word)
        memcpy(&word, bytes, sizeof word);
    else
        memcpy(&word, bytes, size);
    return word;
}

// `word` is the first_word of the head, and may have further bytes.
static uint64_t key_of(uint64_t word, const uint8_t *head, size_t size)
{
    if (size <= LONGEST_EXACT)
        return (word & ((UINT64_C(1) << 8 * size) - 1)) | (uint64_t)size << SIZE_SHIFT;

    uint64_t hash = HASH_START;
    for (size_t i = 0; i < size; i++)
        hash = hash_mix(hash, head[i]);
    return hash >> 8 | (uint64_t)size << SIZE_SHIFT;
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
        if (size <= LONGEST_EXACT ||
            (head_size(template) == size && !memcmp(template->bytes, head, size)))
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

    uint64_t key = key_of(first_word(bytes, size), bytes, head_size(&fresh));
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

static struct insn_template *find_known(const struct template_table *table, const uint8_t *bytes,
                                        size_t size, size_t head)
{
    uint64_t key = key_of(first_word(bytes, size), bytes, head);
    struct insn_template *template = look_up(&table->known, &key, bytes, head);

    return template && template->size <= size ? template : NULL;
}

// Three bytes nearly always settle the size of the head.
static uint8_t *likely_head_size(struct template_table *table, const uint8_t *bytes, size_t size)
{
    uint32_t start = first_word(bytes, size) << 8;

    return &table->likely_head_sizes[start * 0x9e3779b1U >> (32 - LIKELY_HEAD_BITS)];
}

struct insn_template *template_find(struct template_table *table, const uint8_t *bytes, size_t size)
{
    if (size > XTRACE_MAX_LENGTH)
        size = XTRACE_MAX_LENGTH;

    uint8_t *likely = likely_head_size(table, bytes, size);
    unsigned left = *head_sizes(table, bytes, size) % (2U << size);
    struct insn_template *template =
        left & 1U << *likely ? find_known(table, bytes, size, *likely) : NULL;

    for (left &= ~(1U << *likely); left && !template; left &= left - 1) {
        *likely = __builtin_ctz(left);
        template = find_known(table, bytes, size, *likely);
    }
    return template ? template : add(table, bytes, size);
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
