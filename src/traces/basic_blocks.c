#include "traces/basic_blocks.h"

#include "path/bare_record.h"
#include "util/hot.h"

enum { PREFETCH_BYTES = 1024 }; // another CPU has just written the records

// All zero until the path's first run since the last post.

struct path_use {
    uint64_t runs;
    uint32_t open; // the block that it begins and leaves open, or 0

    uint8_t length; // its instructions that complete
    uint8_t head;   // how many of those go on with the block before it
};

// Returns the block's number.
static uint32_t block_at(struct basic_blocks *blocks, const struct xtrace_insn *insn)
{
    uintptr_t number = (uintptr_t)map_get(&blocks->numbers, insn->number);

    if (!number) {
        ARRAY_PUSH(blocks->counts, 0);
        number = blocks->counts.count;
        map_put(&blocks->numbers, insn->number, (void *)number);
    }
    return number;
}

// A signal or a filter breaks a block too. The rounds of a string instruction do not.
static bool goes_on(const struct xtrace_insn *last, const struct xtrace_insn *insn)
{
    return last->op->branch == XTRACE_NO_BRANCH &&
           (insn->address == last->address + last->op->length || insn->address == last->address);
}

void basic_blocks_count(struct basic_blocks *blocks, const struct xtrace_insn *insn)
{
    if (!blocks->current || !goes_on(blocks->last, insn))
        blocks->current = block_at(blocks, insn);
    blocks->counts.items[blocks->current - 1]++;
    blocks->last = insn;
    if (insn->op->branch != XTRACE_NO_BRANCH)
        blocks->current = 0;
}

void basic_blocks_finish(struct basic_blocks *blocks)
{
    map_finish(&blocks->numbers);
    ARRAY_FINISH(blocks->counts);
}

// Adds to the blocks that the path begins. Returns the last of them, or 0.
static uint32_t add_runs(struct basic_blocks *blocks, const struct path *path,
                         const struct path_use *use)
{
    uint32_t block = 0;

    for (unsigned i = use->head; i < use->length; i++) {
        if (!block || !goes_on(path->instrs[i - 1].insn, path->instrs[i].insn))
            block = block_at(blocks, path->instrs[i].insn);
        blocks->counts.items[block - 1] += use->runs;
    }
    return block;
}

void path_runs_post(struct path_runs *runs)
{
    ARRAY_FOR_EACH(index, runs->used) {
        add_runs(runs->owner, runs->paths->items[*index / 2], &runs->uses.items[*index]);
        runs->uses.items[*index] = (struct path_use){0};
    }
    runs->used.count = 0;
    runs->owner = NULL;
}

// For a path that is sure to run now: its new blocks get their numbers.
static void begin_use(struct path_runs *runs, uint32_t index)
{
    const struct path *path = runs->paths->items[index / 2];
    const struct path_instr *instrs = path->instrs;
    struct path_use *use = &runs->uses.items[index];

    *use = (struct path_use){.length = path->instr_count - path->unfinished};
    if (index % 2) {
        do
            use->head++;
        while (use->head < use->length &&
               goes_on(instrs[use->head - 1].insn, instrs[use->head].insn));
    }

    uint32_t last = add_runs(runs->owner, path, use);
    use->open = instrs[use->length - 1].insn->op->branch == XTRACE_NO_BRANCH ? last : 0;
    ARRAY_PUSH(runs->used, index);
}

// Counts any record of the path. False, with nothing done, if that would use up `*left`.
static bool count_one(struct path_runs *runs, const struct path *path, uint64_t *left)
{
    struct basic_blocks *blocks = runs->owner;
    unsigned length = path->instr_count - path->unfinished;

    if (!length || length >= *left)
        return !length;

    const struct xtrace_insn *last = path->instrs[length - 1].insn;
    uint32_t index =
        2 * path->number + (blocks->current && goes_on(blocks->last, path->instrs->insn));
    struct path_use *use = &runs->uses.items[index];
    if (!use->runs)
        begin_use(runs, index);
    use->runs++;
    *left -= length;
    if (use->head)
        blocks->counts.items[blocks->current - 1] += use->head;
    if (use->head < length || last->op->branch != XTRACE_NO_BRANCH)
        blocks->current = use->open;
    blocks->last = last;
    return true;
}

// Counts bare records for as long as their paths have run before, and begin and end where blocks
// do. This is where the time goes.
static const uint64_t *count_usual(struct path_runs *runs, const uint64_t *record,
                                   const uint64_t *end, uint64_t *left)
{
    struct path_use *uses = runs->uses.items;
    const size_t path_count = runs->uses.count / 2;
    uint64_t room = *left;

    for (; record < end && ~*record < path_count; record++) {
        struct path_use *use = &uses[2 * ~*record];

        __builtin_prefetch((const char *)record + PREFETCH_BYTES);
        if (RARELY(!use->runs || use->open || use->length >= room))
            break;
        use->runs++;
        room -= use->length;
    }
    *left = room;
    return record;
}

const uint64_t *path_runs_count(struct path_runs *runs, struct basic_blocks *blocks,
                                const uint64_t *record, const uint64_t *end, uint64_t *left)
{
    if (runs->owner != blocks)
        path_runs_post(runs);
    runs->owner = blocks;
    while (runs->uses.count < 2 * runs->paths->count)
        ARRAY_PUSH(runs->uses, (struct path_use){0});
    for (;;) {
        if (!blocks->current)
            record = count_usual(runs, record, end, left);

        const struct path *path = path_of_either(runs->paths, record, end);
        if (!path || !count_one(runs, path, left))
            return record;
        record = record_after(path, record);
    }
}

void path_runs_finish(struct path_runs *runs)
{
    ARRAY_FINISH(runs->uses);
    ARRAY_FINISH(runs->used);
}
