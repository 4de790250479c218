#include "engine/code/code.h"

#include <string.h>

#include "util/container.h"
#include "util/hash.h"
#include "util/map.h"
#include "util/pool.h"

// Neighbours are translated together, so a search for one leaves the others in the CPU's cache.
enum { LINE_BYTES = 16, STRIP_BYTES = 512 };

enum { FEW_DISPLACED = 1 << 17 };

static struct code_table *table_of(const struct code *code)
{
    return CONTAINER_OF(code->template->table, struct code_table, templates);
}

static bool same_place(const struct code *one, const struct code *other)
{
    return one->insn.address == other->insn.address && one->insn.module == other->insn.module &&
           one->insn.offset == other->insn.offset;
}

static bool same_code(const struct code *one, const struct code *other)
{
    return same_place(one, other) && one->template == other->template &&
           !memcmp(one->bytes, other->bytes, sizeof one->bytes);
}

// The equal of `wanted` among the displaced, or NULL with the key at which it belongs.
static struct code *find_displaced(const struct code_table *table, const struct code *wanted,
                                   uint64_t *key)
{
    struct code *code;

    *key = hash_mix(hash_mix(HASH_START, wanted->insn.address), (uintptr_t)wanted->insn.module);
    for (size_t i = 0; i < wanted->template->size; i++)
        *key = hash_mix(*key, wanted->bytes[i]);
    MAP_FOR_EACH_CANDIDATE(code, &table->displaced, *key) {
        if (same_code(code, wanted))
            break;
    }
    return code;
}

static struct code *displace(struct code_table *table, struct code *previous,
                             const struct code *wanted)
{
    uint64_t key;

    find_displaced(table, previous, &key);
    map_put(&table->displaced, key, previous);
    return find_displaced(table, wanted, &key);
}

static struct code *keep(struct code_table *table, const struct code *wanted)
{
    struct code *code = table->unused ? table->unused : pool_take(&table->pool, sizeof *code);
    struct code earlier = *code;

    table->unused = earlier.next_in_line;
    *code = *wanted;
    code->insn.number = earlier.insn.number;
    code->is_numbered = earlier.is_numbered;
    return code;
}

static struct code **line_of(struct code_table *table, uint64_t address)
{
    uint64_t number = address / STRIP_BYTES;

    if (!table->last_strip || table->last_strip_number != number) {
        struct code **strip = map_get(&table->strips, number);

        if (!strip) {
            strip = pool_take(&table->pool, STRIP_BYTES / LINE_BYTES * sizeof(struct code *));
            map_put(&table->strips, number, strip);
        }
        table->last_strip = strip;
        table->last_strip_number = number;
    }
    return table->last_strip + address % STRIP_BYTES / LINE_BYTES;
}

struct code *code_intern(struct code_table *table, const struct xtrace_module *module,
                         uint64_t offset, uint64_t address, const uint8_t *bytes, size_t size)
{
    struct code wanted = {.insn = {.address = address, .module = module, .offset = offset}};
    struct code **link = line_of(table, address), *code = NULL;

    while (*link && (*link)->insn.address != address)
        link = &(*link)->next_in_line;

    struct code *previous = *link;
    unsigned length = previous ? code_shape(previous)->length : 0;
    if (length && length <= size && same_place(previous, &wanted) &&
        !memcmp(previous->bytes, bytes, length))
        return previous;

    wanted.template = template_find(&table->templates, bytes, size);
    memcpy(wanted.bytes, bytes, wanted.template->size);
    if (previous)
        code = displace(table, previous, &wanted);
    wanted.is_replacement = previous;
    if (!code)
        code = keep(table, &wanted);
    code->next_in_line = previous ? previous->next_in_line : NULL;
    *link = code;
    return code;
}

const struct xtrace_insn *code_insn(struct code *code)
{
    if (code->insn.op)
        return &code->insn;

    struct code_table *table = table_of(code);
    bool is_cheap = table->may_collect && code->is_replacement && !code_shape(code)->pinned;
    code->insn.op = template_op(code->template, is_cheap ? code->template->bytes : code->bytes);
    if (!code->is_numbered)
        code->insn.number = table->record_count++;
    code->is_numbered = true;
    return &code->insn;
}

unsigned code_probes(struct code *code, const struct sink *sink)
{
    if (!code->probes_known && sink_takes_records(sink) && sink->probes)
        code->probes = sink->probes(sink->user, code_insn(code));
    code->probes_known = true;
    return code->probes;
}

// The kernel fits its vDSO to the host, and would fit it to an older one too.
bool code_is_newly_beyond(const struct code *code)
{
    enum isa_level isa = table_of(code)->isa;

    return isa && code_shape(code)->level > isa && !code->is_listed_beyond &&
           strcmp(code->insn.module->path, "[vdso]") != 0;
}

bool code_is_answered(const struct code *code)
{
    switch (code_shape(code)->query) {
    case QUERY_CPUID:
    case QUERY_XGETBV:
    case QUERY_XSAVE:
        return table_of(code)->isa;
    case QUERY_RDPID:
    case QUERY_RANDOM:
        return table_of(code)->is_repeatable;
    default:
        return false;
    }
}

bool code_wants_collection(const struct code_table *table)
{
    return table->may_collect && table->displaced.count > FEW_DISPLACED + 2 * table->survivors;
}

// One that was displaced and has come back is in both maps.
static bool is_latest(struct code_table *table, const struct code *code)
{
    const struct code *latest = *line_of(table, code->insn.address);

    while (latest && latest != code)
        latest = latest->next_in_line;
    return latest;
}

void code_collect(struct code_table *table,
                  void (*retire)(void *user, const struct xtrace_insn *insn), void *user)
{
    struct map before = table->displaced;

    table->displaced = (struct map){0};
    MAP_FOR_EACH(entry, &before) {
        struct code *code = entry->value;
        uint64_t key;

        if (is_latest(table, code))
            continue;
        if (code->is_in_use || code->is_example) {
            find_displaced(table, code, &key);
            map_put(&table->displaced, key, code);
        } else {
            code_insn(code);
            retire(user, &code->insn);
            code->next_in_line = table->unused;
            table->unused = code;
        }
        code->is_in_use = false;
    }
    table->survivors = table->displaced.count;
    map_finish(&before);
}
