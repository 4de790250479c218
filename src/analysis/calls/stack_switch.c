#include "analysis/calls/stack_switch.h"

#include <search.h>

enum {
    MOST_CANDIDATES = 16, // coroutines that have ended may lie between an address and its stack
    MOST_NESTED = 64,     // coroutines that start each other in a ring never come back
    LEAST_STACK = 1024,   // no coroutine is given less room
    LEAST_GO_STACK = 2048,
};

struct parked_frames {
    struct frames *frames;
    uint64_t rsp, rip; // at which it is to go on
};

static int compare_highs(const void *left, const void *right)
{
    const struct frames *one = left, *other = right;

    return (one->high > other->high) - (one->high < other->high);
}

static void add_idle(struct idle_stacks *idle, struct frames *frames)
{
    struct frames **place = must_have(tsearch(frames, &idle->by_address, compare_highs));

    if (*place != frames) // a coroutine that has ended, and whose memory has been used again
        frames_destroy(*place);
    *place = frames;
}

// Sets a stack aside until some thread comes to it, and its outer ones up to `kept`. A handler
// keeps what it has interrupted, unless the thread goes on there or further out.
static void suspend(struct thread_stacks *stacks, struct frames *frames, const struct frames *kept)
{
    while (frames != kept) {
        struct frames *last = frames;

        while (!kept && last->kind == FRAMES_HANDLER && last->outer)
            last = last->outer;

        struct frames *next = last->outer;
        last->outer = NULL;
        frames->left_by = stacks->thread;
        if (frames_are_none(frames) || !frames->low || (kept && frames->kind == FRAMES_HANDLER))
            frames_destroy(frames);
        else
            add_idle(stacks->idle, frames);
        frames = next;
    }
}

struct ceiling {
    uint64_t address;
    struct frames **found;
};

// Never finds its equal, but passes the lowest stack above the address on its way.
static int approach_ceiling(const void *left, const void *right)
{
    const struct ceiling *ceiling = left;

    if (((const struct frames *)right)->high < ceiling->address)
        return 1;
    *ceiling->found = (struct frames *)right;
    return -1;
}

static struct frames *find_idle(const struct idle_stacks *idle, uint64_t rsp)
{
    struct frames *found;
    struct ceiling ceiling = {rsp, &found};

    for (int tries = 0; tries < MOST_CANDIDATES; tries++) {
        found = NULL;
        tfind(&ceiling, &idle->by_address, approach_ceiling);
        if (!found || frames_hold(found, rsp))
            return found;
        ceiling.address = found->high + 1;
    }
    return NULL;
}

// Whether the function that left the stack goes on, or has just returned, as a switch routine does.
static bool goes_on(const struct frames *frames, uint64_t rsp, enum arrival arrival)
{
    if (frames_are_none(frames) || rsp < frames->low)
        return false;
    return rsp <= frames->top->rsp || (arrival != ARRIVES_BY_CALL && arrival != ARRIVES_AT_ENTRY &&
                                       rsp == frames->top->rsp + sizeof rsp);
}

// Whether rsp is at a frame's return address, or too near to what is in use below it for another
// stack to lie between. A virtual machine lands so when it catches an exception or deoptimises.
static bool is_among_frames(const struct frames *frames, uint64_t rsp)
{
    const struct frame *frame = frames->top;
    uint64_t below = frames->low;

    if (frames_are_none(frames) || rsp > frames->high)
        return false;
    if (rsp < below)
        return below - rsp < LEAST_STACK;
    for (; frame->rsp < rsp; frame--)
        below = frame->rsp;
    return frame->rsp == rsp || rsp - below < LEAST_STACK;
}

// A stack may lie within another, as a local array. So a perfect fit comes first, and an entry
// begins a coroutine unless there is no room for one.
static struct frames *find_landing(const struct thread_stacks *stacks, uint64_t rsp,
                                   enum arrival arrival)
{
    struct frames *current = stacks->current;

    if (goes_on(current, rsp, arrival))
        return current;
    if (arrival == ARRIVES_AT_ENTRY)
        return is_among_frames(current, rsp) ? current : NULL;

    struct frames *idle = find_idle(stacks->idle, rsp);
    if (idle && goes_on(idle, rsp, arrival))
        return idle;
    for (struct frames *frames = current; frames; frames = frames->outer) {
        if (arrival == ARRIVES_BY_CALL ? frames->low && goes_on(frames, rsp, arrival)
                                       : frames_hold(frames, rsp) && (frames->low || !idle))
            return frames;
    }
    if (idle && arrival != ARRIVES_BY_CALL)
        return idle;
    return rsp < current->low && is_among_frames(current, rsp) ? current : NULL;
}

static bool is_in_chain(const struct frames *frames, const struct frames *wanted)
{
    while (frames && frames != wanted)
        frames = frames->outer;
    return frames;
}

static void move_on(struct thread_stacks *stacks, enum frames_kind kind, uint64_t high,
                    uint32_t base)
{
    struct frames *next = frames_create(stacks->all, kind, high, base), *last = next;

    next->outer = stacks->current;
    stacks->current = next;
    for (int depth = 0; depth < MOST_NESTED && last->outer; depth++)
        last = last->outer;
    suspend(stacks, last->outer, NULL);
    last->outer = NULL;
}

static void move_back(struct thread_stacks *stacks)
{
    struct frames *left = stacks->current;

    stacks->current = left->outer;
    left->outer = NULL;
    frames_destroy(left);
}

static bool is_done_borrowing(const struct frames *frames)
{
    return frames->kind == FRAMES_BORROWED && frames_are_none(frames) && frames->outer;
}

void stack_switch_land(struct thread_stacks *stacks, uint64_t rsp, enum arrival arrival,
                       uint32_t here)
{
    struct frames *current = stacks->current;

    current->low = current->loaded_from;
    current->loaded_from = 0;
    // In a callback from C, Go's system stack is one that the thread has come from. This is no way
    // back.
    if (stacks->may_have_moved && arrival == ARRIVES_BY_CALL && !is_done_borrowing(current)) {
        stacks->may_have_moved = false;
        move_on(stacks, FRAMES_BORROWED, rsp, here);
        return;
    }
    // A program that has moved to a stack of its own for good has no frame there but the first.
    if (is_done_borrowing(current) && rsp <= current->high && rsp + LEAST_STACK > current->low &&
        !frames_hold(current->outer, rsp))
        return;
    if (is_done_borrowing(current)) {
        move_back(stacks);
        current = stacks->current;
        // A stack moves by a multiple of the least size. A routine may come back a few words from
        // where it left.
        if (stacks->may_have_moved)
            frames_shift(current,
                         (rsp - current->low + LEAST_GO_STACK / 2) & -(uint64_t)LEAST_GO_STACK);
    }
    stacks->may_have_moved = stacks->took_anothers = false;

    struct frames *found = find_landing(stacks, rsp, arrival);
    if (is_in_chain(current, found)) {
        suspend(stacks, current, found);
        stacks->current = found;
    } else if (found) {
        tdelete(found, &stacks->idle->by_address, compare_highs);
        suspend(stacks, current, NULL);
        stacks->current = found;
        stacks->took_anothers = found->left_by && found->left_by != stacks->thread;
    } else if (arrival == ARRIVES_BY_CALL || arrival == ARRIVES_BY_INNER_JUMP) {
        move_on(stacks, FRAMES_BORROWED, rsp, here);
    } else {
        suspend(stacks, current, NULL);
        stacks->current = frames_create(stacks->all, FRAMES_OWN, rsp, EMPTY_STACK);
    }
}

void stack_switch_rise(struct thread_stacks *stacks, uint64_t rsp)
{
    const struct frames *current = stacks->current;

    if (is_done_borrowing(current) && rsp > current->high && frames_hold(current->outer, rsp))
        move_back(stacks);
}

void stack_switch_enter_handler(struct thread_stacks *stacks, uint64_t rsp, uint32_t here)
{
    stacks->current->low = 0;
    move_on(stacks, FRAMES_HANDLER, rsp + sizeof rsp, here);
}

bool stack_switch_end_handler(struct thread_stacks *stacks, uint64_t rsp)
{
    const struct frames *current = stacks->current;

    // The code that the handler has returned to is the only frame.
    if (current->kind != FRAMES_HANDLER || !current->outer || current->top > current->bottom + 1 ||
        rsp + sizeof rsp != current->high)
        return false;
    move_back(stacks);
    return true;
}

// Removes the goroutine. The result is zeroed if there is none.
static struct parked_frames unpark(struct idle_stacks *idle, uint64_t key)
{
    struct parked_frames *kept = map_get(&idle->goroutines, key), found = {0};

    if (kept) {
        found = *kept;
        map_remove(&idle->goroutines, key);
        free(kept);
    }
    return found;
}

void stack_switch_park(struct thread_stacks *stacks, uint64_t rsp, uint64_t caller, uint32_t here)
{
    struct parked_frames parked = {stacks->current, rsp + sizeof caller, caller};
    uint64_t key = stacks->goroutine ? stacks->goroutine : parked.rsp;

    frames_destroy(unpark(stacks->idle, key).frames);
    map_put(&stacks->idle->goroutines, key, xmemdup(&parked, sizeof parked));
    stacks->current = frames_create(stacks->all, FRAMES_BORROWED, rsp, here);
}

void stack_switch_resume(struct thread_stacks *stacks, uint64_t rsp, uint64_t target,
                         enum arrival arrival)
{
    struct parked_frames found = unpark(stacks->idle, stacks->chosen);

    if (!found.frames)
        found = unpark(stacks->idle, rsp);
    frames_destroy(stacks->current);
    stacks->goroutine = stacks->chosen;
    stacks->current = found.frames;
    if (found.frames && found.rip == target) {
        frames_shift(found.frames, rsp - found.rsp);
    } else if (!found.frames || arrival == ARRIVES_AT_ENTRY) { // otherwise it recovers from a panic
        frames_destroy(found.frames);
        stacks->current = frames_create(stacks->all, FRAMES_OWN, rsp, EMPTY_STACK);
    }
}

struct copying {
    struct idle_stacks *copy;
    struct frames **all;
};

static void copy_node(const void *node, VISIT visit, void *user)
{
    const struct copying *copying = user;

    if (visit == postorder || visit == leaf)
        add_idle(copying->copy, frames_copy(copying->all, *(const struct frames *const *)node));
}

void idle_stacks_copy(struct idle_stacks *copy, const struct idle_stacks *idle, struct frames **all)
{
    twalk_r(idle->by_address, copy_node, &(struct copying){copy, all});
}

static void destroy_node(void *frames)
{
    frames_destroy(frames);
}

void idle_stacks_finish(struct idle_stacks *idle)
{
    tdestroy(idle->by_address, destroy_node);
    idle->by_address = NULL;
    MAP_FOR_EACH(entry, &idle->goroutines)
        frames_destroy(((struct parked_frames *)entry->value)->frames);
    map_finish_and_free(&idle->goroutines);
}
