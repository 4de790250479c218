#include "engine/task/template_sums.h"

static ARRAY(struct xtrace_tally) sums; // by template
static ARRAY(uint32_t) pending;

bool template_sums_add(const struct run *run, struct code *code, const struct xtrace_tally *tally)
{
    uint32_t number = code->template->number;

    if (!run->sink->sum || code_shape(code)->kind == SHAPE_REPEAT || code_shape(code)->pinned)
        return false;
    while (sums.count <= number)
        ARRAY_PUSH(sums, (struct xtrace_tally){0});

    struct xtrace_tally *sum = &sums.items[number];
    if (!sum->insn) {
        const struct xtrace_insn *insn = code_record(code);

        if (insn->op->undecoded)
            return false;
        sum->insn = insn;
        code->is_example = true;
    }
    if (!sum->executions && !sum->lanes)
        ARRAY_PUSH(pending, number);
    sum->executions += tally->executions;
    sum->taken += tally->taken;
    sum->lanes += tally->lanes;
    sum->firsts += tally->executions && !code->is_summed;
    code->is_summed |= tally->executions != 0;
    return true;
}

void template_sums_deliver(struct thread *thread, bool stepped)
{
    const struct sink *sink = thread->process->run->sink;

    ARRAY_FOR_EACH(number, pending) {
        struct xtrace_tally *sum = &sums.items[*number];

        sum->thread = thread->record;
        if (sink->sum)
            sink->sum(sink->user, sum, stepped);
        *sum = (struct xtrace_tally){.insn = sum->insn};
    }
    pending.count = 0;
}
