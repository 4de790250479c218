#include "analysis/calls/call_steps.h"

#include "analysis/regions/go_runtime.h"
#include "decode/idioms.h"
#include "decode/op.h"
#include "symbols/symbols.h"

static enum go_turn go_turn_of(struct step_maker *maker, const struct xtrace_insn *insn)
{
    struct go_runtime *runtime = map_get(&maker->go_runtimes, (uintptr_t)insn->module);

    if (!runtime) {
        runtime = xcalloc(1, sizeof *runtime);
        go_runtime_find(runtime, insn->module);
        map_put(&maker->go_runtimes, (uintptr_t)insn->module, runtime);
    }
    return runtime->functions.count ? go_runtime_turn(runtime, insn, idiom_loads_rsp(insn->op))
                                    : GO_NO_TURN;
}

static enum step_end end_of(const struct xtrace_op *op)
{
    switch (op->branch) {
    case XTRACE_CALL: // a call of the next instruction only fetches its address
        return op->branch_displacement ? END_CALL : END_PLAIN;
    case XTRACE_INDIRECT_CALL:
        return END_CALL;
    case XTRACE_RETURN:
        return END_RETURN;
    case XTRACE_BRANCH:
    case XTRACE_INDIRECT_BRANCH:
        return op->conditional ? END_PLAIN : END_JUMP;
    case XTRACE_SYSCALL:
        return END_SYSCALL;
    default:
        return idiom_loads_rsp(op) ? END_LOAD : END_PLAIN;
    }
}

// Code is translated in the order in which it is reached, so a load comes before the jump that
// follows it. The system call that ends a handler is always stepped, and so has a record anyway.
bool call_step_needs_record(struct step_maker *maker, const struct xtrace_insn *insn)
{
    struct landing landing = symbols_landing(insn->module, insn->offset);
    enum step_end end = end_of(insn->op);
    uintptr_t function = (uintptr_t)symbols_function(insn->module, insn->offset);

    if (end == END_LOAD)
        map_add_key(&maker->loaders, function);
    return landing.is_entry || landing.is_generated || end == END_CALL || end == END_RETURN ||
           end == END_LOAD ||
           (end == END_JUMP && !op_is_direct_branch(insn->op) &&
            map_get(&maker->loaders, function));
}

static const struct inline_scope *scope_of(const struct step_maker *maker,
                                           const struct xtrace_insn *insn)
{
    return maker->inlined ? symbols_inline_scope(insn->module, insn->offset) : NULL;
}

bool call_step_ends_between(struct step_maker *maker, const struct xtrace_insn *insn,
                            const struct xtrace_insn *next)
{
    struct landing landing = symbols_landing(next->module, next->offset);
    bool jumps = next->address != insn->address + insn->op->length;

    return end_of(insn->op) != END_PLAIN || landing.is_entry || go_turn_of(maker, insn) ||
           go_turn_of(maker, next) ||
           (jumps && (landing.is_generated || maker->sites || maker->inlined)) ||
           scope_of(maker, insn) != scope_of(maker, next);
}

static uint32_t position_of(struct step_maker *maker, const struct xtrace_thread *thread,
                            const struct xtrace_insn *last, struct landing landing)
{
    struct label label = {LABEL_POSITION, landing.is_generated, .process = thread->process};

    if (landing.is_stub)
        return maker->inlined || maker->sites ? SAME_POSITION : NO_LABEL;
    label.insn = landing.is_generated || maker->sites ? last : NULL;
    label.scope = scope_of(maker, last);
    return label.insn || label.scope ? frame_labels_add(maker->labels, label) : NO_LABEL;
}

static void describe_branch(struct step_maker *maker, struct call_step *step,
                            const struct path_instr *last, bool is_generated)
{
    const struct xtrace_insn *insn = last->insn;
    int64_t distance = insn->op->length + insn->op->branch_displacement;

    step->end = end_of(insn->op);
    step->target_word = last->target;
    if (step->end == END_RETURN)
        step->popped = idiom_bytes_popped(insn->op) - sizeof(uint64_t);
    if (op_is_direct_branch(insn->op))
        step->target = insn->address + distance;
    // Generated code can reach into files with a direct call.
    if (step->end == END_CALL && !last->target && !is_generated) {
        step->callee = frame_labels_callee(
            maker->labels, insn, (struct code_place){insn->module, insn->offset + distance});
        step->has_callee = true;
    }
}

struct call_step call_step_make(struct step_maker *maker, const struct xtrace_thread *thread,
                                const struct path_instr *first, const struct path_instr *last)
{
    const struct xtrace_insn *insn = first->insn;
    struct landing landing = symbols_landing(insn->module, insn->offset);
    struct call_step step = {
        .position = position_of(maker, thread, last->insn, landing),
        .go_turn = go_turn_of(maker, insn),
        .length = last - first + 1,
        .is_generated = landing.is_generated,
        .is_named = landing.is_named,
        .first_rsp_word = first->rsp.word[0],
        .last_rsp_word = last->rsp.word[0],
        .first_rsp_offset = (int32_t)first->rsp.offset,
        .last_rsp_offset = (int32_t)last->rsp.offset,
        .first = first,
    };

    if (landing.is_generated)
        step.entry =
            frame_labels_add(maker->labels, (struct label){LABEL_GENERATED, true, .insn = insn,
                                                           .process = thread->process});
    else if (landing.is_entry)
        step.entry =
            frame_labels_function(maker->labels, (struct code_place){insn->module, insn->offset});
    if (go_turn_probes(step.go_turn) & ~first->probes) {
        maker->missed_go_turn = true;
        step.go_turn = GO_NO_TURN;
    }
    describe_branch(maker, &step, last, landing.is_generated);
    step.is_unusual = step.position || step.go_turn || step.end > END_JUMP;
    return step;
}

void step_maker_finish(struct step_maker *maker)
{
    MAP_FOR_EACH(entry, &maker->go_runtimes)
        go_runtime_finish(entry->value);
    map_finish_and_free(&maker->go_runtimes);
    map_finish(&maker->loaders);
}
