#include "analysis/branch_list.h"

#include "analysis/path_plan.h"

const struct branch_list *branch_list_make(struct pool *pool, const struct pattern *patterns,
                                           size_t count)
{
    size_t strides = count ? (count + BRANCH_STRIDE - 1) / BRANCH_STRIDE : 1, indirect_count = 0;
    struct branch_list *list =
        pool_take(pool, sizeof *list + strides * BRANCH_STRIDE * sizeof *list->events);
    struct indirect_branch indirect[PATH_MOST_INSTRS] = {{.index = count}};

    for (size_t i = 0; i < count; i++) {
        list->events[i] = patterns[i].event;
        list->events[i].address = patterns[i].address.offset;
        if (patterns[i].address.scale[0])
            indirect[indirect_count++] = (struct indirect_branch){i, patterns[i].address.word[0]};
    }
    list->count = count;
    list->indirect_count = indirect_count;
    list->first_indirect = indirect[0];
    if (indirect_count > 1)
        list->indirect = memcpy(pool_take(pool, indirect_count * sizeof *indirect), indirect,
                                indirect_count * sizeof *indirect);
    return list;
}
