#include "report/stack_budget.h"

#include <stdlib.h>

#include "util/alloc.h"
#include "util/message.h"

bool stack_has_costs(const struct stack_tree *stacks, uint32_t index)
{
    for (size_t i = 0; i < stacks->width; i++) {
        if (stack_tree_node(stacks, index)->costs[i])
            return true;
    }
    return false;
}

static uint64_t count_frames(const struct stack_tree *stacks)
{
    uint32_t *depths = xcalloc(stacks->count, sizeof *depths);
    uint64_t frames = 0;

    for (uint32_t i = 1; i < stacks->count; i++) {
        depths[i] = depths[stack_tree_node(stacks, i)->parent] + 1;
        frames += stack_has_costs(stacks, i) ? depths[i] : 0;
    }
    free(depths);
    return frames;
}

bool stacks_fold_if_long(struct stack_tree *stacks)
{
    uint32_t count = stacks->count;

    if (count_frames(stacks) <= MOST_WRITTEN_FRAMES)
        return false;
    stack_tree_refold(stacks, FOLD_RECURSION);
    if (stacks->count < count)
        message_note(
            "the stacks have more than 50 million frames in all, so recursion is folded in "
            "this format; --format=json keeps it");
    return stacks->count < count;
}
