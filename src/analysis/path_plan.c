#include "analysis/path_plan.h"

#include <string.h>

#include "analysis/branch_list.h"
#include "analysis/wants.h"
#include "decode/idioms.h"
#include "decode/op.h"
#include "path/path_events.h"

typedef ARRAY(struct pattern) pattern_list;

static void add_access(pattern_list *patterns, uint32_t wants, const struct xtrace_insn *insn,
                       const struct path_access *access)
{
    const struct xtrace_memory_operand *memory = &insn->op->memory[access->operand];

    for (uint32_t left = access_event_kinds(memory) & wants; left; left &= left - 1) {
        struct xtrace_event event = {insn, .size = memory->size, __builtin_ctz(left),
                                     access->operand};

        ARRAY_PUSH(*patterns, (struct pattern){event, access->address, access->lane});
    }
}

static void add_instr(pattern_list *patterns, uint32_t wants, const struct path *path,
                      const struct path_instr *instr)
{
    struct xtrace_event event = {instr->insn, .kind = XTRACE_EVENT_INSTRUCTION,
                                 .taken = instr->taken};

    if (wants & XTRACE_WANTS(XTRACE_EVENT_INSTRUCTION))
        ARRAY_PUSH(*patterns, (struct pattern){event, path_instr_target(instr), 0});
    for (size_t i = instr->first_access;
         i < path->access_count && path->accesses[i].instr == instr - path->instrs; i++)
        add_access(patterns, wants, instr->insn, &path->accesses[i]);
    event.kind = XTRACE_EVENT_BRANCH;
    if (wants & WANTS_BRANCHES && op_transfers_control(instr->insn->op))
        ARRAY_PUSH(*patterns, (struct pattern){event, path_instr_target(instr), 0});
}

static bool is_accepted(const struct planner *planner, const struct path_instr *instr)
{
    return !planner->filter || code_filter_accepts(planner->filter, instr->insn);
}

static void add_patterns(struct planner *planner, struct piece *piece)
{
    pattern_list patterns = {0};

    for (const struct path_instr *instr = piece->first; instr <= piece->last; instr++)
        add_instr(&patterns, planner->wants, piece->path, instr);
    if (wants_only_branches(planner->wants)) {
        piece->branches = branch_list_make(&planner->pool, patterns.items, patterns.count);
    } else if (patterns.count) {
        size_t size = patterns.count * sizeof *patterns.items;

        piece->patterns = memcpy(pool_take(&planner->pool, size), patterns.items, size);
        piece->pattern_count = patterns.count;
    }
    ARRAY_FINISH(patterns);
}

static struct piece make_piece(struct planner *planner, const struct path *path,
                               const struct path_instr *first, const struct path_instr *last,
                               unsigned roles)
{
    struct piece piece = {
        .roles = roles,
        .number = planner->piece_count++,
        .weight = is_accepted(planner, first) ? last - first + 1 : 0,
        .ends_path = last == &path->instrs[path->instr_count - 1],
        .first_rsp_word = first->rsp.word[0],
        .last_rsp_word = last->rsp.word[0],
        .first_rsp_offset = first->rsp.offset,
        .left_rsp_offset = last->rsp.offset + idiom_bytes_popped(last->insn->op),
        .first = first,
        .last = last,
        .path = path,
    };

    if (roles & ROLE_SYNC_ENTRY)
        piece.routine = role_finder_routine(planner->role_finder, first->insn);
    if (roles & ROLE_GO_TURN)
        piece.go_turn = role_finder_go_turn(planner->role_finder, first->insn);
    if (planner->step_maker) {
        piece.call_step = pool_take(&planner->pool, sizeof *piece.call_step);
        *piece.call_step = call_step_make(planner->step_maker, planner->thread, first, last);
    }
    if (planner->models)
        piece.model_steps = model_steps_make(&planner->pool, planner->models, path, first, last);
    if (piece.weight)
        add_patterns(planner, &piece);
    return piece;
}

struct piece *planner_cut(struct planner *planner, const struct piece *whole, size_t first,
                          size_t end)
{
    struct piece *piece = pool_take(&planner->pool, sizeof *piece);
    unsigned roles = (first == 0 ? ROLES_FIRST : 0) | (end == whole->weight ? ROLES_LAST : 0);

    *piece = make_piece(planner, whole->path, whole->first + first, whole->first + end - 1,
                        whole->roles & roles);
    return piece;
}

static struct piece *cut_path(struct planner *planner, const struct path *path)
{
    const struct path_instr *instrs = path->instrs;
    struct piece pieces[PATH_MOST_INSTRS];
    unsigned roles[PATH_MOST_INSTRS];
    size_t count = 0;

    for (size_t i = 0; i < path->instr_count; i++)
        roles[i] = role_finder_roles(planner->role_finder, &instrs[i]);
    for (size_t first = 0, last = 0; last < path->instr_count; last++) {
        if (last + 1 < path->instr_count && !(roles[last] & ROLES_LAST) &&
            !(roles[last + 1] & ROLES_FIRST) && !((roles[last] ^ roles[last + 1]) & ROLE_INLINED) &&
            is_accepted(planner, &instrs[last]) == is_accepted(planner, &instrs[last + 1]) &&
            !(planner->step_maker && call_step_ends_between(planner->step_maker, instrs[last].insn,
                                                            instrs[last + 1].insn)))
            continue;
        pieces[count++] =
            make_piece(planner, path, &instrs[first], &instrs[last], roles[first] | roles[last]);
        first = last + 1;
    }
    return memcpy(pool_take(&planner->pool, count * sizeof *pieces), pieces,
                  count * sizeof *pieces);
}

struct path_plan planner_make(struct planner *planner, uint64_t number)
{
    if (number >= planner->paths->count || !planner->paths->items[number]->instr_count)
        return (struct path_plan){.words = UINT32_MAX};

    const struct path *path = planner->paths->items[number];
    struct path_plan plan = {
        .pieces = cut_path(planner, path), .words = path->words, .instr_count = path->instr_count};
    const struct piece *piece = plan.pieces;
    do {
        plan.weight += piece->weight;
        plan.roles |= piece->roles;
    } while (!piece++->ends_path);
    while (planner->plans.count <= number)
        ARRAY_PUSH(planner->plans, (struct path_plan){0});
    planner->plans.items[number] = plan;
    return plan;
}

void planner_forget(struct planner *planner, uint64_t address)
{
    ARRAY_FOR_EACH(plan, planner->plans) {
        const struct path *path = planner->paths->items[plan - planner->plans.items];

        for (size_t i = 0; plan->pieces && i < path->instr_count; i++) {
            if (path->instrs[i].insn->address == address)
                plan->pieces = NULL;
        }
    }
}

void planner_finish(struct planner *planner)
{
    ARRAY_FINISH(planner->plans);
    pool_finish(&planner->pool);
}
