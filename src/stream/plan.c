#include "stream/plan.h"

#include <string.h>

#include "decode/op.h"

typedef ARRAY(struct pattern) pattern_list;

static struct formula target_of(const struct route_leg *leg)
{
    const struct xtrace_op *op = leg->insn->op;

    if (leg->target)
        return (struct formula){.word = {leg->target}, .scale = {1}};
    if (op_is_direct_branch(op))
        return (struct formula){.offset =
                                    leg->insn->address + op->length + op->branch_displacement};
    return (struct formula){0};
}

static void add_access(pattern_list *patterns, uint32_t wants, const struct xtrace_insn *insn,
                       const struct route_access *access)
{
    const struct xtrace_memory_operand *memory = &insn->op->memory[access->operand];
    const bool happens[] = {
        [XTRACE_EVENT_READ] = memory->read,
        [XTRACE_EVENT_WRITE] = memory->written,
        [XTRACE_EVENT_PREFETCH] = memory->prefetch,
    };

    for (unsigned kind = XTRACE_EVENT_READ; kind < COUNT_OF(happens); kind++) {
        struct xtrace_event event = {insn, .size = memory->size, kind, access->operand};

        if (happens[kind] && wants & XTRACE_WANTS(kind))
            ARRAY_PUSH(*patterns, (struct pattern){event, access->address, access->lane});
    }
}

static void add_leg(pattern_list *patterns, uint32_t wants, const struct route *route,
                    const struct route_leg *leg)
{
    struct xtrace_event event = {leg->insn, .kind = XTRACE_EVENT_INSTRUCTION, .taken = leg->taken};

    if (wants & XTRACE_WANTS(XTRACE_EVENT_INSTRUCTION))
        ARRAY_PUSH(*patterns, (struct pattern){event, target_of(leg), 0});
    for (size_t i = leg->first_access;
         i < route->access_count && route->accesses[i].leg == leg - route->legs; i++)
        add_access(patterns, wants, leg->insn, &route->accesses[i]);
}

static bool is_accepted(const struct planner *planner, const struct route_leg *leg)
{
    return !planner->filter || code_filter_accepts(planner->filter, leg->insn);
}

static void add_patterns(struct planner *planner, struct piece *piece)
{
    pattern_list patterns = {0};

    for (const struct route_leg *leg = piece->first; leg <= piece->last; leg++)
        add_leg(&patterns, planner->wants, piece->route, leg);
    if (patterns.count) {
        size_t size = patterns.count * sizeof *patterns.items;

        piece->patterns = memcpy(pool_take(&planner->pool, size), patterns.items, size);
        piece->pattern_count = patterns.count;
    }
    ARRAY_FINISH(patterns);
}

static uint32_t popped_by(const struct xtrace_op *op)
{
    enum { RET_IMMEDIATE = 0xc2 };

    if (op->branch != XTRACE_RETURN)
        return 0;

    const uint8_t *opcode = op_opcode(op);
    return sizeof(uint64_t) + (*opcode == RET_IMMEDIATE ? opcode[1] | opcode[2] << 8 : 0);
}

static struct piece make_piece(struct planner *planner, const struct route *route,
                               const struct route_leg *first, const struct route_leg *last,
                               unsigned roles)
{
    struct piece piece = {
        .roles = roles,
        .weight = is_accepted(planner, first) ? last - first + 1 : 0,
        .ends_route = last == &route->legs[route->leg_count - 1],
        .first_rsp_word = first->rsp.word[0],
        .last_rsp_word = last->rsp.word[0],
        .first_rsp_offset = first->rsp.offset,
        .left_rsp_offset = last->rsp.offset + popped_by(last->insn->op),
        .first = first,
        .last = last,
        .route = route,
    };

    if (roles & ROLE_SYNC_ENTRY)
        piece.routine = landmarks_routine(planner->landmarks, first->insn);
    if (roles & ROLE_GO_TURN)
        piece.go_turn = landmarks_go_turn(planner->landmarks, first->insn);
    if (piece.weight)
        add_patterns(planner, &piece);
    return piece;
}

struct piece *planner_cut(struct planner *planner, const struct piece *whole, size_t first,
                          size_t end)
{
    struct piece *piece = pool_take(&planner->pool, sizeof *piece);
    unsigned roles = (first == 0 ? ROLES_FIRST : 0) | (end == whole->weight ? ROLES_LAST : 0);

    *piece = make_piece(planner, whole->route, whole->first + first, whole->first + end - 1,
                        whole->roles & roles);
    return piece;
}

static struct piece *cut_route(struct planner *planner, const struct route *route)
{
    const struct route_leg *legs = route->legs;
    struct piece pieces[ROUTE_MOST_LEGS];
    unsigned roles[ROUTE_MOST_LEGS];
    size_t count = 0;

    for (size_t i = 0; i < route->leg_count; i++)
        roles[i] = landmarks_roles(planner->landmarks, &legs[i]);
    for (size_t first = 0, last = 0; last < route->leg_count; last++) {
        if (last + 1 < route->leg_count && !(roles[last] & ROLES_LAST) &&
            !(roles[last + 1] & ROLES_FIRST) &&
            is_accepted(planner, &legs[last]) == is_accepted(planner, &legs[last + 1]))
            continue;
        pieces[count++] =
            make_piece(planner, route, &legs[first], &legs[last], roles[first] | roles[last]);
        first = last + 1;
    }
    return memcpy(pool_take(&planner->pool, count * sizeof *pieces), pieces,
                  count * sizeof *pieces);
}

struct plan planner_make(struct planner *planner, uint64_t number)
{
    if (number >= all_routes.count || !all_routes.items[number]->leg_count)
        return (struct plan){.words = UINT32_MAX};

    const struct route *route = all_routes.items[number];
    struct plan plan = {
        .pieces = cut_route(planner, route), .words = route->words, .leg_count = route->leg_count};
    const struct piece *piece = plan.pieces;
    do {
        plan.weight += piece->weight;
        plan.roles |= piece->roles;
    } while (!piece++->ends_route);
    while (planner->plans.count <= number)
        ARRAY_PUSH(planner->plans, (struct plan){0});
    planner->plans.items[number] = plan;
    return plan;
}

void planner_forget(struct planner *planner, uint64_t address)
{
    ARRAY_FOR_EACH(plan, planner->plans) {
        const struct route *route = all_routes.items[plan - planner->plans.items];

        for (size_t i = 0; plan->pieces && i < route->leg_count; i++) {
            if (route->legs[i].insn->address == address)
                plan->pieces = NULL;
        }
    }
}

void planner_finish(struct planner *planner)
{
    ARRAY_FINISH(planner->plans);
    pool_finish(&planner->pool);
}
