#include "analysis/simulation/model_steps.h"

#include "analysis/simulation/miss_log.h"
#include "models/conventions.h"
#include "models/core_model.h"
#include "path/path_layout.h"
#include <string.h>

// Room for the steps of any path.
struct step_lists {
    struct model_steps steps;
    struct fetch_step fetches[2 * PATH_MOST_INSTRS];
    struct direction_step directions[PATH_MOST_INSTRS];
    struct access_step accesses[PATH_MOST_INSTRS * INSTR_MOST_ACCESSES];
    struct target_step targets[PATH_MOST_INSTRS];
};

static void add_fetches(struct step_lists *lists, const struct xtrace_insn *insn, unsigned instr,
                        uint32_t line_size)
{
    uint16_t *count = &lists->steps.fetch_count;
    struct fetch_step first = {insn->address / line_size, instr};
    struct fetch_step last = {(insn->address + insn->op->length - 1) / line_size, instr};

    if (!*count || lists->fetches[*count - 1].line != first.line)
        lists->fetches[(*count)++] = first;
    if (last.line != first.line)
        lists->fetches[(*count)++] = last;
}

static void add_accesses(struct step_lists *lists, const struct path *path, unsigned instr,
                         enum convention convention)
{
    const struct xtrace_op *op = path->instrs[instr].insn->op;

    for (size_t i = path->instrs[instr].first_access;
         i < path->access_count && path->accesses[i].instr == instr; i++) {
        const struct path_access *access = &path->accesses[i];
        struct operand_uses uses = convention_uses(convention, op, access->operand);

        if (uses.reads || uses.writes)
            lists->accesses[lists->steps.access_count++] = (struct access_step){
                .address = access->address,
                .size = op->memory[access->operand].size,
                .instr = instr,
                .lane = access->lane,
                .kind = uses.reads ? MISS_READ : MISS_WRITE,
            };
    }
}

static void add_branches(struct step_lists *lists, const struct path_instr *instr,
                         enum convention convention)
{
    const struct xtrace_insn *insn = instr->insn;

    if (op_is_conditional_branch(insn->op) || convention_retries(convention, insn->op))
        lists->directions[lists->steps.direction_count++] = (struct direction_step){
            miss_entry(insn, MISS_DIRECTION), predictors_row(insn->address), instr->taken};
    if (op_needs_target_prediction(insn->op))
        lists->targets[lists->steps.target_count++] = (struct target_step){insn, instr->target};
}

static const void *keep(struct pool *pool, const void *items, size_t size)
{
    return memcpy(pool_take(pool, size), items, size);
}

const struct model_steps *model_steps_make(struct pool *pool, const struct model_settings *settings,
                                           const struct path *path, const struct path_instr *first,
                                           const struct path_instr *last)
{
    struct model_steps *steps = pool_take(pool, sizeof *steps);
    struct step_lists lists;

    lists.steps = (struct model_steps){.instrs = path->instrs};
    for (const struct path_instr *instr = first; instr <= last; instr++) {
        if (settings->caches) {
            add_fetches(&lists, instr->insn, instr - path->instrs, settings->shapes[LEVEL_I1].line);
            add_accesses(&lists, path, instr - path->instrs, settings->convention);
        }
        if (settings->branches)
            add_branches(&lists, instr, settings->convention);
    }
    *steps = lists.steps;
    steps->fetches = keep(pool, lists.fetches, steps->fetch_count * sizeof *lists.fetches);
    steps->directions =
        keep(pool, lists.directions, steps->direction_count * sizeof *lists.directions);
    steps->targets = keep(pool, lists.targets, steps->target_count * sizeof *lists.targets);
    steps->accesses = keep(pool, lists.accesses, steps->access_count * sizeof *lists.accesses);
    return steps;
}
