#include "stream/plan.h"

#include <string.h>

typedef ARRAY(struct pattern) pattern_list;

static struct formula target_of(const struct route_leg *leg)
{
    const struct xtrace_op *op = leg->insn->op;

    if (leg->target)
        return (struct formula){.word = {leg->target}, .scale = {1}};
    if (op->branch == XTRACE_CALL || op->branch == XTRACE_BRANCH)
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

struct piece planner_cut(struct planner *planner, const struct route *route,
                         const struct route_leg *first, const struct route_leg *last)
{
    struct piece piece = {
        .route = route,
        .first = first,
        .last = last,
        .ends_route = last == &route->legs[route->leg_count - 1],
    };
    pattern_list patterns = {0};

    for (const struct route_leg *leg = first; leg <= last; leg++) {
        if (!planner->filter || code_filter_accepts(planner->filter, leg->insn)) {
            piece.weight++;
            add_leg(&patterns, planner->wants, route, leg);
        }
    }
    if (patterns.count) {
        size_t size = patterns.count * sizeof *patterns.items;

        piece.patterns = memcpy(pool_take(&planner->pool, size), patterns.items, size);
        piece.pattern_count = patterns.count;
    }
    ARRAY_FINISH(patterns);
    return piece;
}

static struct piece *cut_route(struct planner *planner, const struct route *route)
{
    struct piece pieces[ROUTE_MOST_LEGS];
    unsigned roles[ROUTE_MOST_LEGS];
    size_t count = 0;

    for (size_t i = 0; i < route->leg_count; i++) {
        const struct route_leg *leg = &route->legs[i];

        roles[i] = planner->roles(planner->user, leg) | (leg->work ? ROLE_WORK : 0);
    }
    for (size_t first = 0, last = 0; last < route->leg_count; last++) {
        if (last + 1 < route->leg_count && !(roles[last] & ROLES_LAST) &&
            !(roles[last + 1] & ROLES_FIRST))
            continue;
        pieces[count] = planner_cut(planner, route, &route->legs[first], &route->legs[last]);
        pieces[count++].roles = roles[first] | roles[last];
        first = last + 1;
    }
    return memcpy(pool_take(&planner->pool, count * sizeof *pieces), pieces,
                  count * sizeof *pieces);
}

const struct plan *planner_make(struct planner *planner, uint32_t number)
{
    const struct route *route = all_routes.items[number];

    while (planner->plans.count <= number)
        ARRAY_PUSH(planner->plans, (struct plan){0});
    planner->plans.items[number] = (struct plan){cut_route(planner, route), route->words};
    return &planner->plans.items[number];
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
