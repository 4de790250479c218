#include "path/path.h"

#include <string.h>

#include "path/path_layout.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/map.h"
#include "util/pool.h"

static const void *keep(struct path_table *table, const void *items, size_t count, size_t size)
{
    return count ? memcpy(pool_take(&table->pool, count * size), items, count * size) : NULL;
}

// Keeps the path itself, but not its arrays.
static struct path *add_path(struct path_table *table, const struct path *path)
{
    struct path *kept = pool_take(&table->pool, sizeof *kept);

    *kept = *path;
    kept->number = table->count;
    ARRAY_PUSH(*table, kept);
    return kept;
}

const struct path *path_adopt(struct path_table *table, const struct path *path)
{
    struct path *kept = add_path(table, path);

    kept->instrs = keep(table, path->instrs, path->instr_count, sizeof *path->instrs);
    kept->accesses = keep(table, path->accesses, path->access_count, sizeof *path->accesses);
    kept->sources = keep(table, path->sources, path->words, sizeof *path->sources);
    kept->values = keep(table, path->values, path->value_count, sizeof *path->values);
    return kept;
}

static bool is_along(const struct path *path, const struct path_instr *instrs, size_t count)
{
    for (size_t i = 0; i < count && i < path->instr_count; i++) {
        if (path->instrs[i].insn != instrs[i].insn || path->instrs[i].taken != instrs[i].taken ||
            path->instrs[i].probes != instrs[i].probes)
            return false;
    }
    return path->instr_count == count;
}

// NULL if there is none, with the key at which it belongs.
static const struct path *find(const struct path_table *table, const struct path_instr *instrs,
                               size_t count, bool unfinished, uint64_t *key)
{
    const struct path *path;

    for (size_t i = 0; i < count; i++)
        *key = hash_mix(*key, (uintptr_t)instrs[i].insn + instrs[i].taken);
    MAP_FOR_EACH_CANDIDATE(path, &table->interned, *key) {
        if (path->unfinished == unfinished && is_along(path, instrs, count))
            break;
    }
    return path;
}

const struct path *path_intern(struct path_table *table, const struct path_instr *instrs,
                               size_t count, bool unfinished, bool with_addresses)
{
    uint64_t key = hash_mix(HASH_START, with_addresses);
    const struct path *path = find(table, instrs, count, unfinished, &key);

    if (path)
        return path;
    if (!table->layout)
        table->layout = pool_take(&table->pool, sizeof *table->layout);
    table->layout->with_values = with_addresses && table->has_values;

    struct path laid_out = path_lay_out(table->layout, instrs, count, with_addresses);
    laid_out.unfinished = unfinished;
    path = path_adopt(table, &laid_out);
    map_put(&table->interned, key, (void *)path);
    return path;
}

// It points to the arrays of `whole`.
static struct path first_part(const struct path *whole, size_t count)
{
    struct path part = *whole;

    if (count == whole->instr_count)
        return part;
    part.instr_count = count;
    part.access_count = whole->instrs[count].first_access;
    part.value_count = whole->instrs[count].first_value;
    part.is_probed = part.is_timed = false;
    for (size_t i = 0; i < count; i++)
        part.is_probed |= whole->instrs[i].probes != 0;
    for (part.words = 1; part.words < whole->words && whole->sources[part.words].instr < count;
         part.words++)
        part.is_timed |= source_is_time(whole->sources[part.words].kind);
    if (part.clock >= part.words)
        part.clock = 0;
    return part;
}

const struct path *path_intern_start(struct path_table *table, const struct path *whole,
                                     size_t count, bool taken, bool with_addresses)
{
    struct path_instr instrs[PATH_MOST_INSTRS];
    uint64_t key = hash_mix(HASH_START, with_addresses);

    memcpy(instrs, whole->instrs, count * sizeof *instrs);
    instrs[count - 1].taken = taken;

    const struct path *path = find(table, instrs, count, false, &key);
    if (path)
        return path;

    struct path part = first_part(whole, count);
    if (whole->instrs[count - 1].taken != taken)
        part.instrs = keep(table, instrs, count, sizeof *instrs);
    path = add_path(table, &part);
    map_put(&table->interned, key, (void *)path);
    return path;
}
