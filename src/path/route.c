#include "path/route.h"
#include "util/hash.h"

#include <string.h>

void route_begin_block(struct route_table *table, struct route_draft *draft,
                       const struct xtrace_insn *insn)
{
    uintptr_t block = (uintptr_t)map_get(&table->blocks, insn->number);

    if (!block) {
        block = table->blocks.count + 1;
        map_put(&table->blocks, insn->number, (void *)block);
    }
    if (!draft->run_count)
        draft->first = insn;
    draft->runs[draft->run_count++] = (struct block_run){.block = block};
}

uint64_t route_intern(struct route_table *table, const struct route_draft *draft)
{
    size_t size = draft->run_count * sizeof *draft->runs;
    uint64_t key = hash_mix(HASH_START, draft->end.address);
    struct route *route;

    for (unsigned i = 0; i < draft->run_count; i++)
        key = hash_mix(key, (uint64_t)draft->runs[i].block << 32 | draft->runs[i].length);
    MAP_FOR_EACH_CANDIDATE(route, &table->interned, key) {
        if (route->end.address == draft->end.address && route->end.length == draft->end.length &&
            route->run_count == draft->run_count && !memcmp(route->runs, draft->runs, size))
            return ~(uint64_t)route->number;
    }
    route = pool_take(&table->pool, sizeof *route + size);
    *route =
        (struct route){draft->first, draft->end, table->count, draft->length, draft->run_count};
    memcpy(route->runs, draft->runs, size);
    map_put(&table->interned, key, route);
    ARRAY_PUSH(*table, route);
    return ~(uint64_t)route->number;
}

static uint64_t route_anew(struct route_table *table, const struct path *path)
{
    struct route_draft draft = {0};

    for (int i = 0; i < path->instr_count - path->unfinished; i++) {
        const struct xtrace_insn *insn = path->instrs[i].insn;

        if (!block_goes_on(draft.end, insn->address))
            route_begin_block(table, &draft, insn);
        route_add(&draft, block_end_at(insn));
    }
    return route_intern(table, &draft);
}

uint64_t route_of_path(struct route_table *table, const struct path *path)
{
    while (table->of_paths.count <= path->number)
        ARRAY_PUSH(table->of_paths, 0);

    uint32_t *known = &table->of_paths.items[path->number];
    if (!*known)
        *known = ~route_anew(table, path) + 1;
    return ~(uint64_t)(*known - 1);
}

void route_table_finish(struct route_table *table)
{
    free(table->items);
    map_finish(&table->interned);
    map_finish(&table->blocks);
    ARRAY_FINISH(table->of_paths);
    pool_finish(&table->pool);
}
