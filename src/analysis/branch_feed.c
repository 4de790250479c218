#include "analysis/branch_feed.h"

#include "path/path_events.h"
#include "util/hot.h"

static void add_path(struct branch_feed *feed, const struct path *path)
{
    struct pattern patterns[PATH_MOST_INSTRS];
    size_t count = 0;

    for (const struct path_instr *instr = path->instrs; instr < path->instrs + path->instr_count;
         instr++) {
        struct xtrace_event event = {instr->insn, .kind = XTRACE_EVENT_BRANCH,
                                     .taken = instr->taken};

        if (op_transfers_control(instr->insn->op))
            patterns[count++] = (struct pattern){event, path_instr_target(instr), 0};
    }
    while (feed->by_path.count <= path->number)
        ARRAY_PUSH(feed->by_path, (struct path_branches){0});
    feed->by_path.items[path->number] = (struct path_branches){
        branch_list_make(&feed->pool, patterns, count), path->words, path->instr_count};
}

// Goes on until the batch is full or a path is new, and returns where it has stopped.
static const uint64_t *fill_batch(const struct branch_feed *feed, struct batch *batch,
                                  const uint64_t *record, const uint64_t *end,
                                  uint64_t *instructions)
{
    const struct path_branches *by_path = feed->by_path.items;
    struct xtrace_event *event = batch->events + batch->count,
                        *full = batch->events + BATCH_EVENTS - BRANCH_LIST_ROOM;
    size_t known = feed->by_path.count;
    uint64_t passed = 0;

    while (record < end && event <= full && *record < known) {
        struct path_branches branches = by_path[*record];

        if (RARELY(!branches.list || branches.words > (size_t)(end - record)))
            break;
        __builtin_prefetch((const char *)record + RECORD_PREFETCH_BYTES);
        event += branch_list_copy(event, branches.list, record);
        record += branches.words;
        passed += branches.instr_count;
    }
    batch->count = event - batch->events;
    *instructions += passed;
    return record;
}

uint64_t branch_feed_take(struct branch_feed *feed, const struct path_table *paths,
                          struct batch *batch, const uint64_t *words, size_t count)
{
    const uint64_t *end = words + count;
    uint64_t instructions = 0;

    for (const struct path *path; (path = path_of(paths, words, end));) {
        if (path->number >= feed->by_path.count || !feed->by_path.items[path->number].list)
            add_path(feed, path);
        if (batch->count > BATCH_EVENTS - BRANCH_LIST_ROOM)
            batch_flush(batch);
        words = fill_batch(feed, batch, words, end, &instructions);
    }
    return instructions;
}

void branch_feed_finish(struct branch_feed *feed)
{
    ARRAY_FINISH(feed->by_path);
    pool_finish(&feed->pool);
}
