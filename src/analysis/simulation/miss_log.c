#include "analysis/simulation/miss_log.h"

size_t miss_log_add_up(struct miss_log *log, uint32_t node, struct map *sums, struct pool *pool)
{
    size_t before = sums->count;

    for (size_t i = 0; i < log->count; i++) {
        enum miss_kind kind = log->entries[i] % MISS_KINDS;
        const struct xtrace_insn *insn = (const struct xtrace_insn *)(log->entries[i] - kind);
        uint64_t key = (uint64_t)node << 32 | insn->number;
        struct miss_sum *sum = map_get(sums, key);

        if (!sum) {
            sum = pool_take(pool, sizeof *sum);
            sum->insn = insn;
            sum->node = node;
            map_put(sums, key, sum);
        }
        sum->misses.of[kind]++;
    }
    log->count = 0;
    return sums->count - before;
}
