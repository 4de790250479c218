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

const struct path *path_adopt(struct path_table *table, const struct path *path)
{
    struct path *kept = pool_take(&table->pool, sizeof *kept);

    *kept = *path;
    kept->number = table->count;
    kept->instrs = keep(table, path->instrs, path->instr_count, sizeof *path->instrs);
    kept->accesses = keep(table, path->accesses, path->access_count, sizeof *path->accesses);
    kept->sources = keep(table, path->sources, path->words, sizeof *path->sources);
    kept->values = keep(table, path->values, path->value_count, sizeof *path->values);
    ARRAY_PUSH(*table, kept);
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

const struct path *path_intern(struct path_table *table, const struct path_instr *instrs,
                               size_t count, bool unfinished, bool with_addresses)
{

    const struct path *path;
    uint64_t key = hash_mix(HASH_START, with_addresses);

    for (size_t i = 0; i < count; i++)
        key = hash_mix(key, (uintptr_t)instrs[i].insn + instrs[i].taken);
    MAP_FOR_EACH_CANDIDATE(path, &table->interned, key) {
        if (path->unfinished == unfinished && is_along(path, instrs, count))
            return path;
    }

    if (!table->layout)
        table->layout = pool_take(&table->pool, sizeof *table->layout);

    table->layout->with_values = with_addresses && table->has_values;
    struct path laid_out = path_lay_out(table->layout, instrs, count, with_addresses);
    laid_out.unfinished = unfinished;
    path = path_adopt(table, &laid_out);
    map_put(&table->interned, key, (void *)path);
    return path;
}
