#include "analysis/regions/stacks.h"

#include <string.h>

#include "analysis/regions/suspended.h"

enum {
    // Coroutines that hand over to each other in a ring never move back.
    MOST_OUTER_STACKS = 64
};

void stack_shift(struct stack *stack, uint64_t distance)
{
    stack->low += stack->low ? distance : 0;
    stack->top += distance;
    stack->entry += stack->entry ? distance : 0;
}

static void suspend(struct stacks *stacks, const struct stack *stack)
{
    if (stack->entry && stack->kind == STACK_PLAIN)
        suspended_add(stacks->suspended, stack);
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
        if (stack_holds(&stacks->outer.items[i], rsp)) {
            move_back(stacks, i);
            return true;
        }
    }
    return false;
}

static struct stack resume(struct suspended *suspended, uint64_t rsp)
{
    struct stack stack = {.top = rsp};

    suspended_take(suspended, rsp, &stack);
    return stack;
}

void stacks_rise(struct stacks *stacks, uint64_t rsp)
{
    const struct stack *last =
        stacks->outer.count ? &stacks->outer.items[stacks->outer.count - 1] : NULL;

    // What looked like another stack was the same one, grown by alloca. Where a handler has
    // interrupted a stack, its low end is unknown and proves nothing.
    if (last && last->low && !stack_can_move(last) && stack_holds(last, rsp)) {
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

const struct stack *stacks_last_movable(const struct stacks *stacks)
{
    for (size_t i = stacks->outer.count; i--;) {
        if (stack_can_move(&stacks->outer.items[i]))
            return &stacks->outer.items[i];
    }
    return NULL;
}

// All of a thread's stacks that can move are parts of one.
void stacks_return_to_movable(struct stacks *stacks, uint64_t rsp, uint64_t distance)
{
    ARRAY_FOR_EACH(stack, stacks->outer) {
        if (stack_can_move(stack))
            stack_shift(stack, distance);
    }
    for (const struct stack *last; (last = stacks_last_movable(stacks));) {
        stacks->current.entry = 0; // the system stack's frames are over, not suspended
        move_back(stacks, last - stacks->outer.items);
        if (rsp <= stacks->current.top)
            return;
    }
}

void stacks_switch(struct stacks *stacks, struct stack next)
{
    stacks->outer.count = 0;
    stacks->outer_open = false;
    stacks->current = next;
    stacks->inside = next.entry;
}

// A stack moves by a multiple of the least size that one can have. A routine may come back a few
// words from where it left.
static uint64_t distance_moved(uint64_t left_at, uint64_t back_at)
{
    enum { LEAST_STACK = 2048 };

    return (back_at - left_at + LEAST_STACK / 2) & -(uint64_t)LEAST_STACK;
}

static void move_off(struct stacks *stacks, uint64_t to, enum load_kind load)
{
    const struct stack *movable = stacks_last_movable(stacks);

    if (load == LOAD_RETURNS_TO_MOVABLE && movable)
        stacks_return_to_movable(stacks, to, distance_moved(movable->low, to));
    else if (load == LOAD_CALLS_BACK)
        move_on(stacks, (struct stack){.top = to, .kind = STACK_CALLBACK});
    else if (load == LOAD_UNKNOWN && stack_can_move(&stacks->current))
        move_on(stacks, (struct stack){.top = to});
    else if (!move_back_to(stacks, to))
        move_on(stacks, resume(stacks->suspended, to));
}

void stacks_land(struct stacks *stacks, uint64_t to)
{
    uint64_t from = stacks->current.loaded_from;
    enum load_kind load = stacks->current.load;

    stacks->current.loaded_from = 0;
    stacks->current.load = LOAD_UNKNOWN;
    stacks->current.low = from;
    if (from > stacks->current.top)
        stacks->current.top = from;
    if (!stack_holds(&stacks->current, to))
        move_off(stacks, to, load);
}

void stacks_enter_handler(struct stacks *stacks, uint64_t rsp)
{
    stacks->current.low = 0;
    move_on(stacks, (struct stack){.top = rsp + sizeof(uint64_t), .kind = STACK_HANDLER});
}

void stacks_end_handler(struct stacks *stacks, uint64_t rsp)
{
    if (stacks->current.kind == STACK_HANDLER && rsp == stacks->current.top) {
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
