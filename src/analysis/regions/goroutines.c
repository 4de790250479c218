#include "analysis/regions/goroutines.h"

struct parked_goroutine {
    struct stack stack;
    struct resume_point at;
};

// Removes the goroutine. The result is zeroed if there is none.
static struct parked_goroutine unpark(struct parked_goroutines *parked, uint64_t key)
{
    struct parked_goroutine *kept = map_get(&parked->all, key), found = {0};

    if (kept) {
        found = *kept;
        parked->inside -= found.stack.entry != 0;
        map_remove(&parked->all, key);
        free(kept);
    }
    return found;
}

static uint64_t key_of(const struct go_thread *thread)
{
    return thread->goroutine ? thread->goroutine : thread->left_at.rsp;
}

// During a callback from C, a goroutine keeps its thread and the thread runs no other.
static void park(struct go_thread *thread, struct stacks *stacks, uint64_t rsp, uint64_t caller)
{
    struct stack *stack = &stacks->current;

    thread->left_at = (struct resume_point){caller, rsp + sizeof caller};
    if (stack->kind == STACK_CALLBACK)
        return;
    if (stack->kind != STACK_MOVABLE) // the top was a guess, and may lie beyond the system stack
        stack->top = stack->entry > rsp ? stack->entry : rsp;
    stack->kind = STACK_MOVABLE;

    struct parked_goroutine goroutine = {*stack, thread->left_at};
    unpark(thread->parked, key_of(thread));
    map_put(&thread->parked->all, key_of(thread), xmemdup(&goroutine, sizeof goroutine));
    thread->parked->inside += stack->entry != 0;
}

void goroutines_turn(struct go_thread *thread, struct stacks *stacks, enum go_turn turn,
                     uint64_t rsp, const uint64_t *values)
{
    const struct stack *left = stacks_last_movable(stacks);
    struct stack *current = &stacks->current;

    if (turn == GO_PARK)
        park(thread, stacks, rsp, values[2]);
    else if (turn == GO_SCHEDULE && left && left->kind != STACK_CALLBACK)
        stacks_switch(stacks, *current);
    else if (turn == GO_CHOOSE)
        thread->chosen = values[1];
    else if (turn == GO_SYSTEM_CALL && !stack_can_move(current))
        current->load = LOAD_RETURNS_TO_MOVABLE;
    else if (turn == GO_CALLBACK)
        current->load = current->kind == STACK_CALLBACK ? LOAD_RETURNS : LOAD_CALLS_BACK;
}

// Whether the goroutine that is resumed is the one whose stack the thread has come from.
static bool has_stayed(const struct go_thread *thread, const struct stack *left,
                       struct resume_point at)
{
    if (!left || left->kind == STACK_CALLBACK)
        return left;
    if (thread->goroutine)
        return thread->goroutine == thread->chosen;
    return at.rip == thread->left_at.rip || stack_holds(left, at.rsp);
}

// A `g` that goes on elsewhere than it left off has ended, and is now a new goroutine's.
static struct stack stack_to_resume(struct go_thread *thread, struct resume_point at)
{
    struct parked_goroutine found = unpark(thread->parked, thread->chosen);

    if (found.at.rip != at.rip)
        found = unpark(thread->parked, at.rsp);
    if (found.at.rip != at.rip)
        return (struct stack){.top = at.rsp, .kind = STACK_MOVABLE};
    stack_shift(&found.stack, at.rsp - found.at.rsp);
    return found.stack;
}

void goroutines_resume(struct go_thread *thread, struct stacks *stacks, struct resume_point at)
{
    const struct stack *left = stacks_last_movable(stacks);

    if (has_stayed(thread, left, at)) {
        if (left->kind != STACK_CALLBACK)
            unpark(thread->parked, key_of(thread));
        // Recovery from a panic is a jump up the stack, which stays where it is.
        stacks_return_to_movable(stacks, at.rsp,
                                 at.rip == thread->left_at.rip ? at.rsp - thread->left_at.rsp : 0);
    } else {
        stacks_switch(stacks, stack_to_resume(thread, at));
    }
    thread->goroutine = thread->chosen;
}

void parked_goroutines_finish(struct parked_goroutines *parked)
{
    map_finish_and_free(&parked->all);
    parked->inside = 0;
}
