#include "models/check_table.h"

#include <assert.h>

#include "models/conventions.h"
#include "models/miss_log.h"
#include "util/hash.h"
#include "util/hot.h"

static bool touches_are_equal(const struct check_touch *one, const struct check_touch *other)
{
    return one->offset == other->offset && one->miss == other->miss && one->size == other->size &&
           one->is_last == other->is_last && one->whole_offset == other->whole_offset;
}

// The newest touches, from index `first` on, make a check. If the table had its like already, they
// are dropped again. Returns the tag.
static uint32_t intern_check(struct check_table *table, size_t first, uint32_t size)
{
    struct check_touch *touches = table->touches.items;

    while (table->newest.count <= touches[first].miss)
        ARRAY_PUSH(table->newest, 0);

    uint32_t *newest = &table->newest.items[touches[first].miss];
    for (uint32_t known = *newest; known; known = touches[known - 1].older) {
        size_t old = known - 1, same = 0;

        while (first + same < table->touches.count &&
               touches_are_equal(&touches[old + same], &touches[first + same]))
            same++;
        if (first + same == table->touches.count) {
            table->touches.count = first;
            return old << TAG_SIZE_BITS | (size - 1);
        }
    }
    assert(first < UINT32_MAX >> TAG_SIZE_BITS);
    touches[first].older = *newest;
    *newest = first + 1;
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

// `start` is the offset of the check's range.
static void add_touch(struct check_table *table, const struct xtrace_insn *insn,
                      const struct cache_step *step, uint64_t start)
{
    bool is_fetch = step->level == LEVEL_I1;

    ARRAY_PUSH(table->touches,
               (struct check_touch){
                   .miss = miss_counts_index(&table->misses, miss_entry(insn, step->kind)),
                   .offset = step->offset - start,
                   .size = step->size,
                   .line_bits = step->line_bits,
                   .whole_offset = (int8_t)((is_fetch ? insn->address : step->offset) - start),
                   .whole_size = is_fetch ? insn->op->length : step->size,
               });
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
        add_touch(table, steps->instrs[step->instr].insn, step, check.range.offset);
    table->touches.items[table->touches.count - 1].is_last = true;
    check.tag = intern_check(table, first_touch, check.range.size);
    return check;
}

void model_work_plan(struct model_work *work, struct check_table *table,
                     const struct model_settings *settings, const struct path *path, unsigned count,
                     bool taken)
{
    struct cache_check *check = work->checks;

    work->steps =
        model_steps_find(&work->room, settings, path, path->instrs, path->instrs + count - 1);
    if (work->steps.direction_count && op_is_conditional_branch(path->instrs[count - 1].insn->op))
        work->room.directions[work->steps.direction_count - 1].taken = taken;
    for (unsigned step = 0; step < work->steps.cache_count; step += check++->step_count)
        *check = plan_check(table, &work->steps, &work->steps.caches[step]);
    work->check_count = check - work->checks;
}

HOT void pass_on(struct check_table *table, struct last_level *last,
                 const struct check_touch *touch, uint64_t address)
{
    miss_counts_raise(&table->misses, touch->miss);
    if (RARELY(last_level_misses(last, address + touch->whole_offset, touch->whole_size)))
        miss_counts_raise(&table->misses, touch->miss + 1);
}

// Only the first touch of a line can have missed it.
static void take_shared_report(struct check_table *table, struct last_level *last,
                               const struct check_touch *touch, const struct miss_report *report)
{
    unsigned missed = report->missed;

    do {
        uint64_t first = report->address % (1U << touch->line_bits) + touch->offset;
        unsigned lines = 1U << (first >> touch->line_bits) |
                         1U << ((first + touch->size - 1) >> touch->line_bits);

        if (missed & lines)
            pass_on(table, last, touch, report->address);
        missed &= ~lines;
    } while (missed && !touch++->is_last);
}

// Large programs have more touches, counts and sets than the CPU's caches hold. So each is asked
// for some reports ahead, and later than what leads to it.
HOT void look_ahead(const struct check_table *table, const struct last_level *last,
                    const struct miss_report *report, const struct miss_report *end)
{
    enum { TO_COUNT = 8, TO_TOUCH = 24, TO_REPORT = 128 };

    if (end - report <= TO_TOUCH)
        return;

    size_t near = report[TO_COUNT].tag >> TAG_SIZE_BITS,
           far = report[TO_TOUCH].tag >> TAG_SIZE_BITS;
    __builtin_prefetch(report + TO_REPORT); // written on another CPU
    __builtin_prefetch(last_level_set(last, report[TO_TOUCH].address >> last->line_bits));
    if (far < table->touches.count)
        __builtin_prefetch(&table->touches.items[far]);
    if (near < table->touches.count)
        __builtin_prefetch(&table->misses.all.items[table->touches.items[near].miss], true);
}

void check_table_take_reports(struct check_table *table, struct last_level *last,
                              const struct miss_report *reports, size_t count)
{
    for (const struct miss_report *report = reports; report < reports + count; report++) {
        size_t index = report->tag >> TAG_SIZE_BITS;

        look_ahead(table, last, report, reports + count);
        if (RARELY(index >= table->touches.count))
            continue;
        if (table->touches.items[index].is_last)
            pass_on(table, last, &table->touches.items[index], report->address);
        else
            take_shared_report(table, last, &table->touches.items[index], report);
    }
}

void check_table_finish(struct check_table *table)
{
    miss_counts_finish(&table->misses);
    ARRAY_FINISH(table->touches);
    ARRAY_FINISH(table->newest);
}
