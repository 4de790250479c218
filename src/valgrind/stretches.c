#include "valgrind/stretches.h"

#include "decode/op.h"
#include "models/conventions.h"

struct costs instruction_costs(const struct settings *settings, const struct xtrace_op *op)
{
    enum convention convention = settings->models.convention;
    struct costs costs = {{[IR] = 1}};
    bool retries = convention_retries(convention, op);

    for (unsigned i = 0; i < op->memory_count; i++) {
        struct operand_uses uses = convention_uses(convention, op, i);

        costs.of[DR] += uses.reads;
        costs.of[DW] += uses.writes;
    }
    costs.of[BC] = op_is_conditional_branch(op) || retries;
    costs.of[BI] = op_needs_target_prediction(op);
    costs.of[GE] = retries || (op->memory_count && strstr(op->mnemonic, "cmpxchg"));
    return costs;
}

struct costs stretch_work_costs(const struct settings *settings, const struct path_stretch *stretch,
                                const uint64_t *record)
{
    enum convention convention = settings->models.convention;
    const struct xtrace_insn *insn = stretch->first->insn;
    uint64_t work = record[stretch->first->work];
    uint64_t times = insn->op->repeats ? work : (uint64_t)__builtin_popcountll(work);
    struct costs costs = instruction_costs(settings, insn->op);
    struct xtrace_tally tally = {insn, .executions = !stretch->is_unfinished};

    if (insn->op->repeats) {
        tally.rounds = work;
        tally.idle = tally.executions && !work;
        tally.executions = work + tally.idle + convention_last_tests(convention, &tally);
    }
    costs.of[IR] = tally.executions;
    costs.of[BC] = convention_conditionals(convention, &tally);
    costs.of[DR] *= times;
    costs.of[DW] *= times;
    return costs;
}

bool is_plain_jump(const struct xtrace_insn *insn)
{
    if (insn->op->branch != XTRACE_BRANCH)
        return false;

    struct landing target = symbols_landing(insn->module, insn->offset + insn->op->length +
                                                              insn->op->branch_displacement);
    return !(target.is_entry || target.is_stub) ||
           target.start == symbols_landing(insn->module, insn->offset).start;
}

static enum transfer transfer_of(const struct settings *settings, const struct path_instr *instr)
{
    const struct xtrace_op *op = instr->insn->op;

    if (settings->tool == CACHEGRIND)
        return TRANSFER_NONE;
    switch (op->branch) {
    case XTRACE_CALL: // a call of the next instruction only fetches its address
        return op->branch_displacement ? TRANSFER_CALL : TRANSFER_NONE;
    case XTRACE_INDIRECT_CALL:
        return TRANSFER_CALL;
    case XTRACE_RETURN:
        return TRANSFER_RETURN;
    case XTRACE_INDIRECT_BRANCH:
        return TRANSFER_JUMP;
    case XTRACE_BRANCH:
        return instr->taken && !is_plain_jump(instr->insn) ? TRANSFER_JUMP : TRANSFER_NONE;
    case XTRACE_SYSCALL:
        return TRANSFER_SYSCALL;
    default:
        return TRANSFER_NONE;
    }
}

static void extend(const struct settings *settings, struct path_stretch *stretch)
{
    const struct path_instr *instr = &stretch->first[stretch->length++];
    const struct xtrace_op *op = instr->insn->op;
    struct costs costs = instruction_costs(settings, op);

    stretch->has_work = instr->work;
    stretch->transfer = transfer_of(settings, instr);
    for (size_t i = 0; i < FIXED_EVENTS && !stretch->has_work; i++)
        stretch->fixed[i] += costs.of[i];
    if (stretch->ends_block)
        stretch->last_block = stretch->length - 1;
    stretch->ends_block = op->branch != XTRACE_NO_BRANCH || op->repeats;
    stretch->block_count += stretch->ends_block;
}

static struct path_stretch make_stretch(struct stretch_table *table, const struct path *path,
                                        const struct path_instr *first)
{
    const struct settings *settings = table->nodes->settings;
    const struct path_instr *end = path->instrs + path->instr_count;
    struct path_stretch stretch = {.first = first, .number = table->count++};

    do
        extend(settings, &stretch);
    while (first + stretch.length < end && !stretch.transfer && !stretch.has_work &&
           !first[stretch.length].work);
    stretch.ends_path = first + stretch.length == end;
    stretch.is_unfinished = stretch.ends_path && path->unfinished;
    if (has_models(&settings->models))
        stretch.steps = model_steps_make(&table->pool, &settings->models, path, first,
                                         first + stretch.length - 1);
    if (settings->tool == CALLGRIND) {
        struct landing landing = symbols_landing(first->insn->module, first->insn->offset);

        stretch.function = graph_nodes_function(table->nodes, first->insn);
        stretch.is_entry = landing.is_entry || landing.is_stub;
    }
    return stretch;
}

struct path_stretch *stretches_make(struct stretch_table *table, const struct path *path)
{
    struct path_stretch stretches[PATH_MOST_INSTRS];
    size_t count = 0;

    for (size_t done = 0; done < path->instr_count; done += stretches[count++].length)
        stretches[count] = make_stretch(table, path, &path->instrs[done]);
    while (table->by_path.count <= path->number)
        ARRAY_PUSH(table->by_path, NULL);
    return table->by_path.items[path->number] =
               memcpy(pool_take(&table->pool, count * sizeof *stretches), stretches,
                      count * sizeof *stretches);
}

void stretch_table_finish(struct stretch_table *table)
{
    ARRAY_FINISH(table->by_path);
    pool_finish(&table->pool);
}
