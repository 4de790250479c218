// The events of a piece when branches are all that is wanted. Few of those depend on the path
// record, so they are copied as they stand, in strides that spare the CPU a guess at their number.
#pragma once

#include <string.h>

#include <xtrace/counter.h>

#include "path/path.h"
#include "util/pool.h"

enum { BRANCH_STRIDE = 4, BRANCH_LIST_ROOM = PATH_MOST_INSTRS + BRANCH_STRIDE };

// An event whose address is a word of the path record.
struct indirect_branch {
    uint16_t index, word;
};

struct branch_list {
    uint16_t count, indirect_count;
    struct indirect_branch first_indirect;  // just past the events, if there is none
    const struct indirect_branch *indirect; // all of them
    struct xtrace_event events[];           // whole strides, and one at least
};

struct pattern;
const struct branch_list *branch_list_make(struct pool *pool, const struct pattern *patterns,
                                           size_t count);

// `events` must have BRANCH_LIST_ROOM. Returns how many there are.
static inline size_t branch_list_copy(struct xtrace_event *events, const struct branch_list *list,
                                      const uint64_t *record)
{
    size_t count = list->count, done = 0;

    do
        memcpy(events + done, list->events + done, BRANCH_STRIDE * sizeof *events);
    while ((done += BRANCH_STRIDE) < count);
    events[list->first_indirect.index].address = record[list->first_indirect.word];
    for (size_t i = 1; i < list->indirect_count; i++)
        events[list->indirect[i].index].address = record[list->indirect[i].word];
    return count;
}
