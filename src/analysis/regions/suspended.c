#include "analysis/regions/suspended.h"

#include <search.h>

// Stacks that overlap are equal.
static int compare_extents(const void *left, const void *right)
{
    const struct stack *one = left, *other = right;

    return (one->low > other->top) - (one->top < other->low);
}

void suspended_add(struct suspended *suspended, const struct stack *stack)
{
    if (!stack->low || stack->low > stack->top || tfind(stack, &suspended->tree, compare_extents))
        ARRAY_PUSH(suspended->others, *stack);
    else
        must_have(tsearch(xmemdup(stack, sizeof *stack), &suspended->tree, compare_extents));
}

bool suspended_take(struct suspended *suspended, uint64_t address, struct stack *stack)
{
    struct stack point = {.low = address, .top = address};
    struct stack **node = tfind(&point, &suspended->tree, compare_extents);

    if (node) {
        struct stack *found = *node;

        *stack = *found;
        tdelete(found, &suspended->tree, compare_extents);
        free(found);
        return true;
    }
    ARRAY_FOR_EACH(other, suspended->others) {
        if (stack_holds(other, address)) {
            *stack = *other;
            *other = suspended->others.items[--suspended->others.count];
            return true;
        }
    }
    return false;
}

static void copy_node(const void *node, VISIT visit, void *copy)
{
    if (visit == postorder || visit == leaf)
        suspended_add(copy, *(const struct stack *const *)node);
}

void suspended_copy(struct suspended *copy, const struct suspended *suspended)
{
    twalk_r(suspended->tree, copy_node, copy);
    ARRAY_FOR_EACH(other, suspended->others)
        ARRAY_PUSH(copy->others, *other);
}

void suspended_finish(struct suspended *suspended)
{
    tdestroy(suspended->tree, free);
    suspended->tree = NULL;
    ARRAY_FINISH(suspended->others);
}
