#include "models/model_steps.h"

#include <string.h>

#include "models/conventions.h"
#include "models/core_model.h"
#include "models/miss_log.h"

struct step_finder {
    const struct model_settings *settings;
    const struct path *path;
    struct step_room *room;
    struct model_steps steps;
    unsigned line_count;
    uint64_t lines[2 * PATH_MOST_INSTRS]; // of code, as they have been fetched
};

// False if the line is known to be the latest of its set already.
static bool enter_line(struct step_finder *finder, uint64_t line)
{
    uint32_t set_mask = cache_shape_sets(finder->settings->shapes[LEVEL_I1]) - 1;
    unsigned i = finder->line_count;

    while (i && (finder->lines[i - 1] ^ line) & set_mask)
        i--;
    if (i && finder->lines[i - 1] == line)
        return false;
    finder->lines[finder->line_count++] = line;
    return true;
}

static void add_fetch(struct step_finder *finder, unsigned instr)
{
    const struct xtrace_insn *insn = finder->path->instrs[instr].insn;
    unsigned line_bits = __builtin_ctz(finder->settings->shapes[LEVEL_I1].line);
    uint64_t first = insn->address, last = first + insn->op->length - 1;
    bool enters_first = enter_line(finder, first >> line_bits);
    bool enters_last = (first ^ last) >> line_bits && enter_line(finder, last >> line_bits);

    if (enters_first || enters_last)
        finder->room->caches[finder->steps.cache_count++] = (struct cache_step){
            .offset = enters_first ? first : last,
            .instr = instr,
            .kind = MISS_FETCH,
            .level = LEVEL_I1,
            .line_bits = line_bits,
            .size = enters_first && enters_last ? insn->op->length : 1,
        };
}

static void add_access(struct step_finder *finder, const struct path_access *access)
{
    const struct xtrace_op *op = finder->path->instrs[access->instr].insn->op;
    struct operand_uses uses = convention_uses(finder->settings->convention, op, access->operand);
    uint32_t size = op->memory[access->operand].size;
    struct cache_step step = {
        .offset = access->address.offset,
        .instr = access->instr,
        .lane = access->lane,
        .kind = uses.reads ? MISS_READ : MISS_WRITE,
        .level = LEVEL_D1,
        .line_bits = __builtin_ctz(finder->settings->shapes[LEVEL_D1].line),
        .size = size < 1            ? 1
                : size < UINT16_MAX ? size
                                    : UINT16_MAX,
    };

    memcpy(step.word, access->address.word, sizeof step.word);
    memcpy(step.scale, access->address.scale, sizeof step.scale);
    if (uses.reads || uses.writes)
        finder->room->caches[finder->steps.cache_count++] = step;
}

static void add_cache_steps(struct step_finder *finder, unsigned instr)
{
    const struct path *path = finder->path;

    add_fetch(finder, instr);
    for (size_t i = path->instrs[instr].first_access;
         i < path->access_count && path->accesses[i].instr == instr; i++)
        add_access(finder, &path->accesses[i]);
}

static void add_branch_steps(struct step_finder *finder, const struct path_instr *instr)
{
    const struct xtrace_insn *insn = instr->insn;

    if (op_is_conditional_branch(insn->op) ||
        convention_retries(finder->settings->convention, insn->op))
        finder->room->directions[finder->steps.direction_count++] = (struct direction_step){
            miss_entry(insn, MISS_DIRECTION), predictors_row(insn->address), instr->taken};
    if (op_needs_target_prediction(insn->op))
        finder->room->targets[finder->steps.target_count++] = (struct target_step){
            miss_entry(insn, MISS_TARGET), insn->address % TARGET_COUNT, instr->target};
}

struct model_steps model_steps_find(struct step_room *room, const struct model_settings *settings,
                                    const struct path *path, const struct path_instr *first,
                                    const struct path_instr *last)
{
    struct step_finder finder;

    finder.settings = settings;
    finder.path = path;
    finder.room = room;
    finder.line_count = 0;
    finder.steps = (struct model_steps){.caches = room->caches,
                                        .directions = room->directions,
                                        .targets = room->targets,
                                        .instrs = path->instrs};
    for (const struct path_instr *instr = first; instr <= last; instr++) {
        if (settings->caches)
            add_cache_steps(&finder, instr - path->instrs);
        if (settings->branches)
            add_branch_steps(&finder, instr);
    }
    return finder.steps;
}

static void *keep(struct pool *pool, const void *items, size_t size)
{
    return size ? memcpy(pool_take(pool, size), items, size) : NULL;
}

const struct model_steps *model_steps_make(struct pool *pool, const struct model_settings *settings,
                                           const struct path *path, const struct path_instr *first,
                                           const struct path_instr *last)
{
    struct step_room room;
    struct model_steps steps = model_steps_find(&room, settings, path, first, last);
    struct model_steps *kept = keep(pool, &steps, sizeof steps);

    kept->caches = keep(pool, steps.caches, steps.cache_count * sizeof *steps.caches);
    kept->directions =
        keep(pool, steps.directions, steps.direction_count * sizeof *steps.directions);
    kept->targets = keep(pool, steps.targets, steps.target_count * sizeof *steps.targets);
    return kept;
}
