#include "engine/task/template_sums.h"

bool template_sums_add(struct template_sums *sums, struct code *code,
                       const struct xtrace_tally *tally)
{
    uint32_t number = code->template->number;

    if (code_shape(code)->kind == SHAPE_REPEAT || code_shape(code)->pinned)
        return false;
    while (sums->by_template.count <= number)
        ARRAY_PUSH(sums->by_template, (struct xtrace_tally){0});

    struct xtrace_tally *sum = &sums->by_template.items[number];
    if (!sum->insn) {
        const struct xtrace_insn *insn = code_insn(code);

        if (insn->op->undecoded)
            return false;
        sum->insn = insn;
        code->is_example = true;
    }
    if (!sum->executions && !sum->lanes && !sum->active_lanes && !sum->empty_masks)
        ARRAY_PUSH(sums->pending, number);
    sum->executions += tally->executions;
    sum->taken += tally->taken;
    sum->lanes += tally->lanes;
    sum->active_lanes += tally->active_lanes;
    sum->empty_masks += tally->empty_masks;
    sum->firsts += tally->executions && !code->is_summed;
    code->is_summed |= tally->executions != 0;
    return true;
}

void template_sums_deliver(struct template_sums *sums, const struct sink *sink,
                           const struct xtrace_thread *thread, bool stepped)
{

    ARRAY_FOR_EACH(number, sums->pending) {
        struct xtrace_tally *sum = &sums->by_template.items[*number];

        sum->thread = thread;
        if (sink->sum)
            sink->sum(sink->user, sum, stepped);
        *sum = (struct xtrace_tally){.insn = sum->insn};
    }
    sums->pending.count = 0;
}

void template_sums_finish(struct template_sums *sums)
{
    ARRAY_FINISH(sums->by_template);
    ARRAY_FINISH(sums->pending);
}
