#include "stream/stacks.h"

#include <string.h>

enum {
    // Coroutines that hand over to each other in a ring never move back.
    MOST_OUTER_STACKS = 64
};

static bool holds(const struct stack *stack, uint64_t rsp)
{
    return stack->low <= rsp && rsp <= stack->top;
}

static void suspend(struct stacks *stacks, const struct stack *stack)
{
    if (stack->entry && !stack->of_handler)
        ARRAY_PUSH(*stacks->suspended, *stack);
}

static void review_outer(struct stacks *stacks)
{
    stacks->outer_open = false;
    ARRAY_FOR_EACH(stack, stacks->outer)
        stacks->outer_open |= stack->entry != 0;
}

static void move_on(struct stacks *stacks, struct stack next)
{
    if (stacks->outer.count == MOST_OUTER_STACKS) {
        struct stack *second = stacks->outer.items + 1;

        suspend(stacks, second);
        stacks->outer.count--;
        memmove(second, second + 1, (stacks->outer.count - 1) * sizeof *second);
    }
    ARRAY_PUSH(stacks->outer, stacks->current);
    stacks->current = next;
    review_outer(stacks);
}

static void move_back(struct stacks *stacks, size_t index)
{
    while (stacks->outer.count > index) {
        suspend(stacks, &stacks->current);
        stacks->current = stacks->outer.items[--stacks->outer.count];
    }
    review_outer(stacks);
}

static bool move_back_to(struct stacks *stacks, uint64_t rsp)
{
    for (size_t i = stacks->outer.count; i--;) {
        if (holds(&stacks->outer.items[i], rsp)) {
            move_back(stacks, i);
            return true;
        }
    }
    return false;
}

static struct stack resume(stack_list *suspended, uint64_t rsp)
{
    ARRAY_FOR_EACH(stack, *suspended) {
        if (holds(stack, rsp)) {
            struct stack found = *stack;

            *stack = suspended->items[--suspended->count];
            return found;
        }
    }
    return (struct stack){.top = rsp};
}

void stacks_rise(struct stacks *stacks, uint64_t rsp)
{
    const struct stack *last =
        stacks->outer.count ? &stacks->outer.items[stacks->outer.count - 1] : NULL;

    // What looked like another stack was the same one, grown by alloca. Where a handler has
    // interrupted a stack, its low end is unknown and proves nothing.
    if (last && last->low && holds(last, rsp)) {
        stacks->current.entry = 0;
        move_back(stacks, stacks->outer.count - 1);
    } else {
        stacks->current.top = rsp;
    }
}

void stacks_enter(struct stacks *stacks, uint64_t rsp)
{
    struct region region = stacks_region(stacks);

    region_enter(&region, stacks, rsp);
    stacks_set_region(stacks, region);
}

void stacks_leave(struct stacks *stacks, uint64_t rsp)
{
    struct region region = stacks_region(stacks);

    region_leave(&region, stacks, rsp);
    stacks_set_region(stacks, region);
}

void stacks_land(struct stacks *stacks, uint64_t to)
{
    uint64_t from = stacks->current.loaded_from;

    stacks->current.loaded_from = 0;
    stacks->current.low = from;
    if (from > stacks->current.top)
        stacks->current.top = from;
    if (!holds(&stacks->current, to) && !move_back_to(stacks, to))
        move_on(stacks, resume(stacks->suspended, to));
}

void stacks_enter_handler(struct stacks *stacks, uint64_t rsp)
{
    stacks->current.low = 0;
    move_on(stacks, (struct stack){.top = rsp + sizeof(uint64_t), .of_handler = true});
}

void stacks_end_handler(struct stacks *stacks, uint64_t rsp)
{
    if (stacks->current.of_handler && rsp == stacks->current.top) {
        move_back(stacks, stacks->outer.count - 1);
        stacks->inside = stacks->current.entry || stacks->outer_open;
    }
}

void stacks_inherit(struct stacks *stacks, const struct stacks *parent)
{
    stacks->inside = parent->inside;
    stacks->outer_open = parent->outer_open;
    stacks->current = parent->current;
    stack_list_copy(&stacks->outer, &parent->outer);
}

void stack_list_copy(stack_list *copy, const stack_list *list)
{
    ARRAY_FOR_EACH(stack, *list)
        ARRAY_PUSH(*copy, *stack);
}
