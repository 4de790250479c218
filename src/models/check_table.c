#include "models/check_table.h"

#include <assert.h>

#include "models/miss_log.h"
#include "util/hash.h"

static bool touches_are_equal(const struct check_touch *one, const struct check_touch *other)
{
    return one->offset == other->offset && one->miss == other->miss && one->size == other->size &&
           one->is_last == other->is_last;
}

// The newest touches, from index `first` on, make a check. If the table had its like already, they
// are dropped again. Returns the tag.
static uint32_t intern_check(struct check_table *table, size_t first, uint32_t size)
{
    const struct check_touch *touches = table->touches.items;
    uint64_t key = HASH_START;
    void *known;

    for (size_t i = first; i < table->touches.count; i++)
        key = hash_mix(hash_mix(key, touches[i].miss), touches[i].offset);
    MAP_FOR_EACH_CANDIDATE(known, &table->firsts, key) {
        size_t old = (uintptr_t)known - 1, same = 0;

        while (first + same < table->touches.count &&
               touches_are_equal(&touches[old + same], &touches[first + same]))
            same++;
        if (first + same == table->touches.count) {
            table->touches.count = first;
            return old << TAG_SIZE_BITS | (size - 1);
        }
    }
    assert(first < UINT32_MAX >> TAG_SIZE_BITS);
    map_put(&table->firsts, key, (void *)(first + 1));
    return first << TAG_SIZE_BITS | (size - 1);
}

static enum check_kind kind_of(const struct model_steps *steps, const struct cache_step *step)
{
    const struct path_instr *instr = &steps->instrs[step->instr];

    if (step->level == LEVEL_I1)
        return CHECK_PLAIN;
    if (step->size > MOST_CHECKED_BYTES || step->size > 1U << step->line_bits)
        return CHECK_WIDE;
    return !instr->work ? CHECK_PLAIN : instr->insn->op->repeats ? CHECK_ROUND : CHECK_LANE;
}

// Widens a range of data to take in the next step too, if that keeps it within two lines.
static bool widen(struct cache_step *range, const struct cache_step *step)
{
    int64_t most = range->line_bits < TAG_SIZE_BITS ? 1 << range->line_bits : MOST_CHECKED_BYTES;
    int64_t start = (int64_t)(step->offset - range->offset);

    if (range->level != LEVEL_D1 || step->level != LEVEL_D1 || start < -most || start > most ||
        memcmp(range->word, step->word, sizeof step->word) != 0 ||
        memcmp(range->scale, step->scale, sizeof step->scale) != 0)
        return false;

    int64_t low = start < 0 ? start : 0,
            high = start + step->size > range->size ? start + step->size : range->size;
    if (high - low > most)
        return false;
    range->offset += low;
    range->size = high - low;
    return true;
}

// Takes as many steps from `first` on as one check can cover.
static struct cache_check plan_check(struct check_table *table, const struct model_steps *steps,
                                     const struct cache_step *first)
{
    struct cache_check check = {
        .range = *first, .first_step = first - steps->caches, .kind = kind_of(steps, first)};
    const struct cache_step *end = first + 1;
    size_t first_touch = table->touches.count;

    while (check.kind == CHECK_PLAIN && end < steps->caches + steps->cache_count &&
           kind_of(steps, end) == CHECK_PLAIN && widen(&check.range, end))
        end++;
    check.step_count = end - first;
    if (check.kind == CHECK_WIDE)
        return check;
    for (const struct cache_step *step = first; step < end; step++)
        ARRAY_PUSH(table->touches,
                   (struct check_touch){
                       .miss = miss_entry(steps->instrs[step->instr].insn, step->kind),
                       .offset = step->offset - check.range.offset,
                       .size = step->size,
                       .line_bits = step->line_bits,
                       .is_last = step + 1 == end,
                   });
    check.tag = intern_check(table, first_touch, check.range.size);
    return check;
}

unsigned check_table_plan(struct check_table *table, const struct model_steps *steps,
                          struct cache_check checks[MOST_CHECKS])
{
    unsigned count = 0;

    for (unsigned step = 0; step < steps->cache_count; step += checks[count++].step_count)
        checks[count] = plan_check(table, steps, &steps->caches[step]);
    return count;
}

void check_table_finish(struct check_table *table)
{
    ARRAY_FINISH(table->touches);
    map_finish(&table->firsts);
}
