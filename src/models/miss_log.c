#include "models/miss_log.h"

enum { BUNDLE_BITS = 7 };

// Equal entries.
struct bundle {
    uintptr_t entry;
    uint64_t count;
};

static void add(struct bundle bundle, uint32_t node, struct map *sums, struct pool *pool)
{
    if (!bundle.count)
        return;

    const struct xtrace_insn *insn = miss_entry_insn(bundle.entry);
    uint64_t key = (uint64_t)node << 32 | insn->number;
    struct miss_sum *sum = map_get(sums, key);

    if (!sum) {
        sum = pool_take(pool, sizeof *sum);
        sum->insn = insn;
        sum->node = node;
        map_put(sums, key, sum);
    }
    sum->misses.of[miss_entry_kind(bundle.entry)] += bundle.count;
}

// Most of a long log is usually a few entries over and over, which need not each be looked up.
static void add_in_bundles(const struct miss_log *log, uint32_t node, struct map *sums,
                           struct pool *pool)
{
    struct bundle bundles[1 << BUNDLE_BITS] = {0};

    for (size_t i = 0; i < log->count; i++) {
        uintptr_t entry = log->entries[i];
        struct bundle *bundle = &bundles[entry * 0x9e3779b97f4a7c15U >> (64 - BUNDLE_BITS)];

        if (bundle->entry != entry) {
            add(*bundle, node, sums, pool);
            *bundle = (struct bundle){entry, 0};
        }
        bundle->count++;
    }
    for (size_t i = 0; i < 1 << BUNDLE_BITS; i++)
        add(bundles[i], node, sums, pool);
}

size_t miss_log_add_up(struct miss_log *log, uint32_t node, struct map *sums, struct pool *pool)
{
    size_t before = sums->count;

    if (log->count > 1 << BUNDLE_BITS) {
        add_in_bundles(log, node, sums, pool);
    } else {
        for (size_t i = 0; i < log->count; i++)
            add((struct bundle){log->entries[i], 1}, node, sums, pool);
    }
    log->count = 0;
    return sums->count - before;
}
