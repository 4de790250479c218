#include "analysis/calls/sprint.h"
#include "util/hot.h"

#include <assert.h>
#include <string.h>

enum move_kind { MOVE_ENTER, MOVE_CALL, MOVE_CALL_INDIRECT, MOVE_RETURN, MOVE_STOP };

// A change of frames, after some instructions that make none.
struct move {
    uint8_t kind; // enum move_kind
    uint8_t before;
    uint8_t step;     // which it comes from
    uint8_t rsp_word; // with the offset: rsp at the entry, after the call, or after the return
    int32_t rsp_offset;
    uint32_t label; // for an indirect call, the word of its target
    uint32_t child; // the node that it led to last, as a guess
};

struct sprint_plan {
    struct call_step *steps;
    uint16_t words, clock;
    bool is_unusual; // it has no moves
    struct move moves[];
};

typedef ARRAY(struct move) move_list;

static void add_move(move_list *moves, struct move move, unsigned *before)
{
    move.before = *before;
    *before = 0;
    ARRAY_PUSH(*moves, move);
}

static move_list plan_moves(const struct call_step *steps, size_t count)
{
    move_list moves = {0};
    unsigned before = 0;

    for (size_t i = 0; i < count; i++) {
        const struct call_step *step = &steps[i];
        bool was_called =
            i && step[-1].end == END_CALL && step[-1].has_callee && step[-1].callee == step->entry;
        struct move last = {
            .step = i, .rsp_word = step->last_rsp_word, .rsp_offset = step->last_rsp_offset};

        if (step->entry && !was_called)
            add_move(&moves,
                     (struct move){MOVE_ENTER, 0, i, step->first_rsp_word, step->first_rsp_offset,
                                   .label = step->entry},
                     &before);
        before += step->length;
        if (step->end == END_CALL) {
            last.kind = step->has_callee ? MOVE_CALL : MOVE_CALL_INDIRECT;
            last.label = step->has_callee ? step->callee : step->target_word;
            last.rsp_offset -= (int32_t)sizeof(uint64_t);
            add_move(&moves, last, &before);
        } else if (step->end == END_RETURN) {
            last.kind = MOVE_RETURN;
            last.rsp_offset += (int32_t)sizeof(uint64_t) + step->popped;
            add_move(&moves, last, &before);
        }
    }
    add_move(&moves, (struct move){.kind = MOVE_STOP}, &before);
    return moves;
}

static size_t plan_steps(struct step_maker *maker, const struct xtrace_thread *thread,
                         const struct path *path, struct call_step *steps)
{
    const struct path_instr *first = path->instrs, *end = first + path->instr_count;
    size_t count = 0;

    for (const struct path_instr *last = first; last < end; last++) {
        if (last + 1 == end || call_step_ends_between(maker, last->insn, last[1].insn)) {
            steps[count++] = call_step_make(maker, thread, first, last);
            first = last + 1;
        }
    }
    assert(count);
    steps[count - 1].ends_path = true;
    steps[count - 1].length -= path->unfinished;
    return count;
}

// NULL if there is no such path.
static struct sprint_plan *make_plan(struct sprinter *sprinter, const struct xtrace_thread *thread,
                                     uint64_t number)
{
    const struct path *path =
        number < sprinter->paths->count ? sprinter->paths->items[number] : NULL;
    struct call_step steps[PATH_MOST_INSTRS];

    if (!path || !path->instr_count)
        return NULL;

    size_t count = plan_steps(sprinter->maker, thread, path, steps);
    move_list moves = plan_moves(steps, count);
    struct sprint_plan *plan =
        pool_take(&sprinter->pool, sizeof *plan + moves.count * sizeof *moves.items);

    *plan = (struct sprint_plan){xmemdup(steps, count * sizeof *steps), path->words, path->clock,
                                 path->words > UINT8_MAX};
    for (size_t i = 0; i < count; i++)
        plan->is_unusual |= steps[i].is_unusual;
    memcpy(plan->moves, moves.items, moves.count * sizeof *moves.items);
    ARRAY_FINISH(moves);
    while (sprinter->plans.count <= number)
        ARRAY_PUSH(sprinter->plans, NULL);
    return sprinter->plans.items[number] = plan;
}

// A node of a tree that has no costs but the instructions.
struct plain_node {
    uint32_t parent, frame, child, sibling;
    uint64_t calls, instructions;
};

// What a walk's short cuts work on. While they must not be taken, `top` is NULL.
struct runner {
    struct frame *top;
    struct plain_node *nodes;
};

HOT struct runner set_off(const struct walk *walk)
{
    struct frames *frames = walk->stacks.current;
    bool is_plain = !walk->needs_frame && !frames->loaded_from && !frames_are_none(frames) &&
                    walk->here == frames->top->node;

    return (struct runner){is_plain ? frames->top : NULL,
                           (struct plain_node *)walk->shared->live.nodes};
}

HOT void halt(struct runner runner, struct walk *walk)
{
    if (runner.top) {
        walk->stacks.current->top = runner.top;
        walk->here = runner.top->node;
    }
}

// The node of a frame that is entered.
HOT uint32_t called(struct runner *runner, const struct walk *walk, struct move *move,
                    uint32_t frame)
{
    uint32_t parent = runner->top->node, child = move->child;

    if (runner->nodes[child].parent != parent || runner->nodes[child].frame != frame) {
        move->child = child = stack_tree_child(&walk->shared->live, parent, frame);
        runner->nodes = (struct plain_node *)walk->shared->live.nodes;
    }
    runner->nodes[child].calls++;
    return child;
}

HOT bool try_call(struct runner *runner, const struct walk *walk, struct move *move, uint64_t rsp,
                  uint32_t label)
{
    struct frame *top = runner->top;

    if (RARELY(top->rsp < rsp + sizeof rsp || top + 1 == walk->stacks.current->limit))
        return false;
    top[1] = (struct frame){rsp, label ? called(runner, walk, move, label) : top->node, label};
    runner->top++;
    return true;
}

HOT bool try_enter(struct runner *runner, const struct walk *walk, struct move *move, uint64_t rsp)
{
    struct frame *top = runner->top;

    if (RARELY(top->rsp != rsp))
        return false;
    if (top->label == move->label)
        return true;
    if (!top->label) { // it has come through a stub
        *top = (struct frame){rsp, called(runner, walk, move, move->label), move->label};
        return true;
    }
    for (const struct frame *jumper = top - 1; jumper->rsp == rsp; jumper--) {
        if (jumper->label == move->label)
            return false;
    }
    if (RARELY(top + 1 == walk->stacks.current->limit))
        return false;
    top[1] =
        (struct frame){rsp, called(runner, walk, move, move->label | TAIL_CALLED), move->label};
    runner->top++;
    return true;
}

HOT bool try_return(struct runner *runner, uint64_t rsp)
{
    struct frame *top = runner->top;

    while (top->rsp < rsp)
        top--;
    if (RARELY(top->rsp == UINT64_MAX))
        return false;
    runner->top = top;
    return true;
}

HOT bool try_move(struct runner *runner, const struct walk *walk, struct move *move,
                  const uint64_t *record)
{
    uint64_t rsp = record[move->rsp_word] + move->rsp_offset;

    if (move->kind == MOVE_RETURN)
        return try_return(runner, rsp);
    if (move->kind == MOVE_CALL)
        return try_call(runner, walk, move, rsp, move->label);
    if (move->kind == MOVE_ENTER)
        return try_enter(runner, walk, move, rsp);

    uintptr_t known = (uintptr_t)map_get(&walk->process->callees, record[move->label]);
    return known && try_call(runner, walk, move, rsp, known - 1);
}

// Takes the rest of a path the long way, from the beginning of a step or from its end.
static void walk_on(struct walk *walk, struct call_step *step, bool from_end,
                    const uint64_t *record)
{
    do {
        if (!from_end) {
            walk_begin_step(walk, step, record);
            stack_tree_node(&walk->shared->live, walk->here)->costs[0] += step->length;
        }
        walk_end_step(walk, step, record);
        from_end = false;
    } while (!step++->ends_path);
}

// Returns the move that had no short cut, with the instructions before it charged; or NULL.
HOT const struct move *run_moves(struct runner *runner, const struct walk *walk, struct move *move,
                                 uint64_t gap, const uint64_t *record)
{
    for (;; move++, gap = 0) {
        runner->nodes[runner->top->node].instructions += gap + move->before;
        if (move->kind == MOVE_STOP)
            return NULL;
        if (RARELY(!try_move(runner, walk, move, record)))
            return move;
    }
}

void sprint(struct sprinter *sprinter, struct walk *walk, uint64_t *clock, const uint64_t *words,
            size_t count)
{
    struct runner runner = set_off(walk);
    uint64_t then = *clock;

    assert(walk->shared->live.node_size == sizeof(struct plain_node));
    for (const uint64_t *record = words, *end = words + count; record < end;) {
        struct sprint_plan *plan =
            *record < sprinter->plans.count ? sprinter->plans.items[*record] : NULL;

        if (RARELY(!plan))
            plan = make_plan(sprinter, walk->stacks.thread, *record);
        if (RARELY(!plan || plan->words > end - record))
            break;

        uint64_t now = plan->clock ? record[plan->clock] : then;
        if (RARELY(plan->is_unusual || !runner.top)) {
            halt(runner, walk);
            walk_gap(walk, now - then);
            walk_on(walk, plan->steps, false, record);
            runner = set_off(walk);
        } else {
            const struct move *stuck = run_moves(&runner, walk, plan->moves, now - then, record);

            if (RARELY(stuck)) {
                halt(runner, walk);
                walk_on(walk, plan->steps + stuck->step, stuck->kind != MOVE_ENTER, record);
                runner = set_off(walk);
            }
        }
        then = now;
        record += plan->words;
    }
    halt(runner, walk);
    *clock = then;
}

void sprinter_finish(struct sprinter *sprinter)
{
    ARRAY_FOR_EACH(plan, sprinter->plans)
        free(*plan ? (*plan)->steps : NULL);
    ARRAY_FINISH(sprinter->plans);
    pool_finish(&sprinter->pool);
}
