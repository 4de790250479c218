#include "recording/slice.h"

#include <string.h>

#include "recording/draft.h"

// The words keep their places, so that the formulas hold.
static void copy_legs(struct route_draft *draft, const struct route *whole, struct portion portion)
{
    struct route *route = route_draft_begin(draft);

    route->words = whole->words;
    route->unfinished = whole->unfinished && portion.end_leg == whole->leg_count;
    route->leg_count = portion.end_leg - portion.first_leg;
    for (unsigned i = 0; i < route->leg_count; i++) {
        draft->legs[i] = whole->legs[portion.first_leg + i];
        draft->legs[i].first_access -= whole->legs[portion.first_leg].first_access;
    }
    for (unsigned i = 0; i < whole->access_count; i++) {
        struct route_access access = whole->accesses[i];

        access.leg -= portion.first_leg;
        if (access.leg < route->leg_count)
            draft->accesses[route->access_count++] = access;
    }
    for (unsigned i = 1; i < route->words; i++) {
        struct source source = whole->sources[i];
        size_t leg = source.leg < portion.end_leg ? source.leg : portion.end_leg - 1;

        source.leg = leg > portion.first_leg ? leg - portion.first_leg : 0;
        draft->sources[i] = source;
    }
}

// Leaves only some rounds of the draft's one leg.
static void cut_rounds(struct route_draft *draft, uint64_t *passage, struct portion portion)
{
    const struct route_leg *leg = draft->legs;
    uint64_t *rounds = &passage[leg->work];
    bool downward = passage[leg->work + 1];

    if (portion.end_round < *rounds) {
        draft->route.unfinished = true;
        *rounds = portion.end_round;
    }
    *rounds -= portion.first_round;
    for (unsigned i = 0; i < draft->route.access_count; i++) {
        struct route_access *access = &draft->accesses[i];
        uint64_t skipped = portion.first_round * leg->insn->op->memory[access->operand].size;

        access->address.offset += downward ? -skipped : skipped;
    }
}

const struct route *slice(struct slicer *slicer, const uint64_t *passage, struct portion portion)
{
    static struct route_draft draft;
    const struct route *whole = all_routes.items[*passage];
    const struct route_leg *first = &whole->legs[portion.first_leg];
    uint64_t key = *passage << 16 | portion.first_leg << 8 | portion.end_leg;
    bool has_all_rounds = !first->insn->op->repeats ||
                          (!portion.first_round && portion.end_round >= passage[first->work]);
    const struct route *route = has_all_rounds ? map_get(&slicer->routes, key) : NULL;

    memcpy(slicer->passage, passage, whole->words * sizeof *passage);
    if (!route) {
        copy_legs(&draft, whole, portion);
        if (!has_all_rounds)
            cut_rounds(&draft, slicer->passage, portion);
        route = route_draft_adopt(&draft);
        if (has_all_rounds)
            map_put(&slicer->routes, key, (void *)route);
    }
    slicer->passage[0] = route->number;
    return route;
}

void slicer_finish(struct slicer *slicer)
{
    map_finish(&slicer->routes);
}
