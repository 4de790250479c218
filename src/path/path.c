#include "path/path.h"

#include <string.h>

#include "path/path_layout.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/map.h"
#include "util/pool.h"

struct path_table all_paths;

static struct map interned; // by a hash of the instructions
static struct pool pool;

static const void *keep(const void *items, size_t count, size_t size)
{
    return count ? memcpy(pool_take(&pool, count * size), items, count * size) : NULL;
}

const struct path *path_adopt(const struct path *path)
{
    struct path *kept = pool_take(&pool, sizeof *kept);

    *kept = *path;
    kept->number = all_paths.count;
    kept->instrs = keep(path->instrs, path->instr_count, sizeof *path->instrs);
    kept->accesses = keep(path->accesses, path->access_count, sizeof *path->accesses);
    kept->sources = keep(path->sources, path->words, sizeof *path->sources);
    ARRAY_PUSH(all_paths, kept);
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

const struct path *path_intern(const struct path_instr *instrs, size_t count, bool unfinished,
                               bool with_addresses)
{
    static struct path_layout layout;
    const struct path *path;
    uint64_t key = hash_mix(HASH_START, with_addresses);

    for (size_t i = 0; i < count; i++)
        key = hash_mix(key, (uintptr_t)instrs[i].insn + instrs[i].taken);
    MAP_FOR_EACH_CANDIDATE(path, &interned, key) {
        if (path->unfinished == unfinished && is_along(path, instrs, count))
            return path;
    }

    struct path laid_out = path_lay_out(&layout, instrs, count, with_addresses);
    laid_out.unfinished = unfinished;
    path = path_adopt(&laid_out);
    map_put(&interned, key, (void *)path);
    return path;
}
