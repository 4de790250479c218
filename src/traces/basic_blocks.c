#include "traces/basic_blocks.h"

#include "util/hot.h"

enum { PREFETCH_BYTES = 1024 }; // another CPU has just written the records

// A route's counts, and what is needed to raise them, in half a cache line.
struct route_use {
    uint32_t runs[2]; // that began a block, and that went on with one
    uint64_t first_address, last_address;
    uint32_t last_block;
    uint8_t length, first_run_length;
    uint8_t last_length; // as in struct block_end
};

struct block_sum {
    uint64_t instructions;
    bool is_listed;
};

void basic_blocks_add(struct basic_blocks *blocks, uint32_t key, uint64_t instructions)
{
    if (key != blocks->latest_key) {
        blocks->latest_key = key;
        blocks->latest_number = (uintptr_t)map_get(&blocks->numbers, key);
    }
    if (!blocks->latest_number) {
        ARRAY_PUSH(blocks->counts, 0);
        blocks->latest_number = blocks->counts.count;
        map_put(&blocks->numbers, key, (void *)(uintptr_t)blocks->latest_number);
    }
    blocks->counts.items[blocks->latest_number - 1] += instructions;
}

void basic_blocks_finish(struct basic_blocks *blocks)
{
    map_finish(&blocks->numbers);
    ARRAY_FINISH(blocks->counts);
}

static void add_to_sum(struct route_counts *counts, uint32_t key, uint64_t instructions)
{
    struct block_sum *sum = &counts->sums.items[key];

    if (!sum->is_listed)
        ARRAY_PUSH(counts->summed, key);
    *sum = (struct block_sum){sum->instructions + instructions, true};
}

// The blocks come in the order in which they first ran, and so get the right numbers.
void route_counts_post(struct route_counts *counts)
{
    ARRAY_FOR_EACH(used, counts->used) {
        const struct route *route = counts->table->items[*used / 2];
        uint32_t *runs = &counts->uses.items[*used / 2].runs[*used % 2];

        for (unsigned i = *used % 2; i < route->run_count; i++)
            add_to_sum(counts, route->runs[i].block, (uint64_t)*runs * route->runs[i].length);
        *runs = 0;
    }
    ARRAY_FOR_EACH(key, counts->summed) {
        basic_blocks_add(counts->owner, *key, counts->sums.items[*key].instructions);
        counts->sums.items[*key] = (struct block_sum){0};
    }
    counts->used.count = counts->summed.count = 0;
    counts->owner = NULL;
}

void route_counts_drop(struct route_counts *counts, const struct basic_blocks *blocks)
{
    if (counts->owner != blocks)
        return;
    ARRAY_FOR_EACH(used, counts->used)
        counts->uses.items[*used / 2].runs[*used % 2] = 0;
    counts->used.count = counts->summed.count = counts->sums.count = 0;
    counts->owner = NULL;
}

static void take_new_routes(struct route_counts *counts)
{
    while (counts->uses.count < counts->table->count) {
        const struct route *route = counts->table->items[counts->uses.count];

        ARRAY_PUSH(counts->uses,
                   (struct route_use){.first_address = route->first->address,
                                      .last_address = route->end.address,
                                      .last_block = route->runs[route->run_count - 1].block,
                                      .length = route->length,
                                      .first_run_length = route->runs->length,
                                      .last_length = route->end.length});
    }
    while (counts->sums.count <= counts->table->blocks.count)
        ARRAY_PUSH(counts->sums, (struct block_sum){0});
}

static void turn_to(struct route_counts *counts, struct basic_blocks *blocks)
{
    take_new_routes(counts);
    if (counts->owner == blocks)
        return;
    route_counts_post(counts);
    counts->owner = blocks;
    if (blocks->current) // it may go on, though no route that is counted here begins it
        add_to_sum(counts, blocks->current, 0);
}

// This is where the time goes.
const uint64_t *route_counts_take(struct route_counts *counts, struct basic_blocks *blocks,
                                  const uint64_t *record, const uint64_t *end, uint64_t *left)
{
    turn_to(counts, blocks);

    struct route_use *uses = counts->uses.items;
    const size_t use_count = counts->uses.count;
    struct block_end last = blocks->end;
    uint32_t current = blocks->current;
    uint64_t room = *left;

    for (; record < end && ~*record < use_count; record++) {
        struct route_use *use = &uses[~*record];
        bool goes_on = block_goes_on(last, use->first_address);

        __builtin_prefetch((const char *)record + PREFETCH_BYTES);
        if (RARELY(use->length >= room || use->runs[goes_on] == UINT32_MAX))
            break;
        if (RARELY(!use->runs[goes_on]++))
            ARRAY_PUSH(counts->used, 2 * ~*record + goes_on);
        if (goes_on)
            counts->sums.items[current].instructions += use->first_run_length;
        if (!goes_on || use->first_run_length < use->length)
            current = use->last_block;
        last = (struct block_end){use->last_address, use->last_length};
        room -= use->length;
    }
    blocks->end = last;
    blocks->current = current;
    *left = room;
    return record;
}

void route_counts_finish(struct route_counts *counts)
{
    ARRAY_FINISH(counts->uses);
    ARRAY_FINISH(counts->used);
    ARRAY_FINISH(counts->sums);
    ARRAY_FINISH(counts->summed);
}
