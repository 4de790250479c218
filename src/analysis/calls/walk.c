#include "analysis/calls/walk.h"

#include "analysis/regions/go_runtime.h"
#include "symbols/symbols.h"

static void count_call(struct walk *walk, uint32_t node)
{
    if (!walk->counts_late) {
        stack_tree_node(&walk->shared->live, node)->calls++;
        return;
    }
    walk_count_late(walk, walk->was_counted); // a signal handler has come between
    walk->uncounted = node;
}

void walk_count_late(struct walk *walk, bool is_counted)
{
    if (walk->uncounted && is_counted)
        stack_tree_node(&walk->shared->live, walk->uncounted)->calls++;
    walk->uncounted = EMPTY_STACK;
    walk->was_counted = is_counted;
}

static void push(struct walk *walk, uint64_t rsp, uint32_t parent, uint32_t frame)
{
    uint32_t node = frame ? stack_tree_child(&walk->shared->live, parent, frame) : parent;

    frames_push(walk->stacks.current, (struct frame){rsp, node, frame & ~TAIL_CALLED});
}

static void push_call(struct walk *walk, uint64_t rsp, uint32_t parent, uint32_t frame)
{
    push(walk, rsp, parent, frame);
    if (frame)
        count_call(walk, walk->stacks.current->top->node);
}

static void come_to_top(struct walk *walk)
{
    walk->here = walk->stacks.current->top->node;
}

static void catch_up(struct walk *walk, uint64_t rsp)
{
    const struct frames *frames = walk->stacks.current;
    const struct frame *top = frames->top;

    stack_switch_rise(&walk->stacks, rsp);
    frames_catch_up(walk->stacks.current, rsp);
    if (walk->stacks.current != frames || frames->top != top)
        come_to_top(walk);
}

static void land(struct walk *walk, uint64_t rsp, enum arrival arrival)
{
    const struct frames *before = walk->stacks.current;

    stack_switch_land(&walk->stacks, rsp, arrival, walk->here);
    if (walk->stacks.current != before)
        come_to_top(walk);
}

// The frame that was called has waited in a stub for its function.
static void fill_top(struct walk *walk, uint32_t label)
{
    struct frame waiting = *walk->stacks.current->top--;

    push_call(walk, waiting.rsp, waiting.node, label);
}

// For an entry that is reached while the top frame is still open. A nameless one in the same file
// is most likely a cold part.
static bool is_another_function(const struct walk *walk, const struct call_step *step)
{
    uint32_t open = walk->stacks.current->top->label;
    const struct label *label = &walk->shared->labels.all.items[open];

    return open != step->entry &&
           (step->is_named || label->place.module != step->first->insn->module);
}

static void enter(struct walk *walk, const struct call_step *step, uint64_t rsp)
{
    if (walk->stacks.current->loaded_from)
        land(walk, rsp, ARRIVES_AT_ENTRY);
    catch_up(walk, rsp);

    struct frames *frames = walk->stacks.current;
    struct frame *same = frames->top;

    while (same->rsp == rsp && same->label != step->entry)
        same--;
    if (frames_are_none(frames)) {
        push_call(walk, rsp, frames->top->node, step->entry);
    } else if (frames->top->rsp == rsp && !frames->top->label) {
        fill_top(walk, step->entry);
    } else if (same->rsp == rsp) { // a loop, or a cycle of tail calls
        if (same != frames->top)
            count_call(walk, same->node);
        frames->top = same;
    } else if (frames->top->rsp == rsp || !frames->top->label || is_another_function(walk, step)) {
        push_call(walk, rsp, walk->here, step->entry | TAIL_CALLED);
    }
}

static void begin_frames(struct walk *walk, const struct call_step *step)
{
    const struct xtrace_insn *insn = step->first->insn;
    const struct frames *frames = walk->stacks.current;
    uint32_t label = frame_labels_function(&walk->shared->labels,
                                           (struct code_place){insn->module, insn->offset});

    walk->needs_frame = false;
    (step->entry ? push_call : push)(walk, frames->high - sizeof(uint64_t), frames->top->node,
                                     label);
}

static void turn_before(struct walk *walk, const struct call_step *step, const uint64_t *record)
{
    struct thread_stacks *stacks = &walk->stacks;
    const uint64_t *values = record + step->first->probed; // those of PROBE_ENTRY come first

    if (step->go_turn == GO_PARK) {
        stack_switch_park(stacks, step_first_rsp(step, record), values[2],
                          stacks->current->top->node);
    } else if (step->go_turn == GO_SCHEDULE) {
        frames_destroy(stacks->current);
        stacks->current = frames_create(stacks->all, FRAMES_OWN, 0, EMPTY_STACK);
        push(walk, step_first_rsp(step, record), EMPTY_STACK, step->entry);
    } else if (step->go_turn == GO_CHOOSE) {
        stacks->chosen = values[1];
    } else if (step->go_turn == GO_SYSTEM_CALL) {
        stacks->may_have_moved = true;
    }
}

void walk_begin_step(struct walk *walk, const struct call_step *step, const uint64_t *record)
{
    if (walk->needs_frame)
        begin_frames(walk, step);
    else if (step->entry && !step->is_generated)
        enter(walk, step, step_first_rsp(step, record));
    if (step->is_generated && !walk->stacks.current->top->label &&
        !frames_are_none(walk->stacks.current))
        fill_top(walk, step->entry);
    if (step->go_turn)
        turn_before(walk, step, record);

    if (step->position == SAME_POSITION)
        return;
    come_to_top(walk);
    if (step->position)
        walk->here = stack_tree_child(&walk->shared->live, walk->here, step->position);
}

static uint32_t callee_at(struct walk *walk, const struct call_step *step, uint64_t target)
{
    uintptr_t known = (uintptr_t)map_get(&walk->process->callees, target);

    if (!known) {
        known = 1 + frame_labels_callee(&walk->shared->labels, step->first[step->length - 1].insn,
                                        places_code(walk->stacks.thread, target));
        map_put(&walk->process->callees, target, (void *)known);
    }
    return known - 1;
}

static void call(struct walk *walk, const struct call_step *step, const uint64_t *record)
{
    uint64_t rsp = step_last_rsp(step, record);

    if (walk->stacks.current->loaded_from)
        land(walk, rsp, ARRIVES_BY_CALL);
    catch_up(walk, rsp);
    push_call(walk, rsp - sizeof rsp, walk->here,
              step->has_callee ? step->callee : callee_at(walk, step, step_target(step, record)));
    come_to_top(walk);
}

static enum arrival arrival_of(const struct call_step *step, struct code_place target)
{
    const struct xtrace_insn *insn = step->first[step->length - 1].insn;
    struct landing landing = symbols_landing(target.module, target.offset);

    if (landing.is_entry)
        return ARRIVES_AT_ENTRY;
    if (step->end == END_JUMP &&
        (!step->target_word ||
         (landing.is_named && insn->module == target.module &&
          symbols_landing(insn->module, insn->offset).start == landing.start)))
        return ARRIVES_BY_INNER_JUMP;
    return ARRIVES_ELSEWHERE;
}

// A return or a jump has left rsp at `rsp`.
static void leave(struct walk *walk, const struct call_step *step, const uint64_t *record,
                  uint64_t rsp)
{
    struct thread_stacks *stacks = &walk->stacks;
    uint64_t address = step_target(step, record);
    uint32_t jumper = step->end == END_JUMP ? stacks->current->top->node : EMPTY_STACK;

    if (step->go_turn == GO_RESUME) {
        stack_switch_resume(stacks, rsp, address,
                            arrival_of(step, places_code(stacks->thread, address)));
    } else if (stacks->current->loaded_from) {
        land(walk, rsp, arrival_of(step, places_code(stacks->thread, address)));
        walk->shared->may_be_out_of_order |= stacks->took_anothers && !walk->was_fenced;
    }
    stack_switch_rise(stacks, rsp);

    struct frames *frames = stacks->current;
    frames_end_below(frames, rsp);
    // What it has come to was never called. On a borrowed stack, that is the borrower.
    if (frames_are_none(frames) && !(frames->kind == FRAMES_BORROWED && rsp <= frames->high)) {
        struct code_place target = places_code(stacks->thread, address);

        (symbols_landing(target.module, target.offset).is_entry && frames->kind != FRAMES_HANDLER
             ? push_call
             : push)(walk, rsp, frames->top->node,
                     frame_labels_function(&walk->shared->labels, target));
    }
    // A jump that has ended no frame may be a tail call, from the place where it was made.
    if (!jumper || jumper != frames->top->node)
        come_to_top(walk);
}

static const struct function *function_at_end(const struct call_step *step)
{
    const struct xtrace_insn *insn = step->first[step->length - 1].insn;

    return symbols_function(insn->module, insn->offset);
}

// Only jumps that are sure to have a path record may count, or the engines would differ.
static bool jump_leaves(const struct frames *frames, const struct call_step *step, uint64_t rsp)
{
    if (step->is_generated) // interpreters that runtimes generate return by jumps
        return frames->loaded_from || frames->top->rsp < rsp;
    return step->go_turn == GO_RESUME ||
           (frames->loaded_from && step->target_word && frames->loader == function_at_end(step));
}

void walk_end_step(struct walk *walk, struct call_step *step, const uint64_t *record)
{
    struct frames *frames = walk->stacks.current;
    uint64_t rsp = step_last_rsp(step, record);

    switch (step->end) {
    case END_CALL:
        call(walk, step, record);
        break;
    case END_RETURN:
        leave(walk, step, record, rsp + sizeof rsp + step->popped);
        break;
    case END_JUMP:
        if (jump_leaves(frames, step, rsp))
            leave(walk, step, record, rsp);
        break;
    case END_LOAD:
        if (!frames->loaded_from && step->go_turn != GO_CHOOSE)
            frames->loaded_from = rsp;
        frames->loader = function_at_end(step);
        walk->was_fenced = walk->is_stepped;
        break;
    case END_SYSCALL:
        if (stack_switch_end_handler(&walk->stacks, rsp))
            come_to_top(walk);
        break;
    default:
        break;
    }
}

void walk_assume_frame(struct walk *walk, uint64_t rsp, uint64_t address, bool inlined)
{
    struct frame_labels *labels = &walk->shared->labels;
    struct code_place place = places_code(walk->stacks.thread, address);
    const struct inline_scope *scope =
        inlined ? symbols_inline_scope(place.module, place.offset) : NULL;

    walk->needs_frame = false;
    push(walk, rsp, walk->here, frame_labels_function(labels, place));
    come_to_top(walk);
    if (scope)
        walk->here = stack_tree_child(
            &walk->shared->live, walk->here,
            frame_labels_add(labels, (struct label){LABEL_POSITION, .scope = scope}));
}
