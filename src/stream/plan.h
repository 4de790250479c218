// What to do with a route's passages, worked out once. A route is cut into pieces at the few
// instructions that need a look of their own; the rest of a piece is taken or dropped as a whole.
#pragma once

#include <xtrace/counter.h>

#include "core/code_filter.h"
#include "route/route.h"
#include "util/array.h"
#include "util/pool.h"

// Why a leg begins or ends a piece.
enum role {
    // Seen to before the leg is taken.
    ROLE_ENTRY = 1 << 0,      // of a function that is a region
    ROLE_RESOLVER = 1 << 1,   // the entry of such a function's IFUNC resolver
    ROLE_SYNC_ENTRY = 1 << 2, // of a pthread routine
    ROLE_MARK = 1 << 3,       // may be either instruction of a mark
    // Seen to after it.
    ROLE_LEAVES = 1 << 4,    // may end a region: a return or an indirect jump
    ROLE_LOADS_RSP = 1 << 5, // may move to another stack
    ROLE_SYSCALL = 1 << 6,
    ROLE_SYNC_RETURN = 1 << 7, // may leave a pthread routine
    ROLE_RESULT = 1 << 8,      // may leave a resolver
    // A string instruction or a gather, whose work differs from one passage to the next.
    ROLE_WORK = 1 << 9,

    ROLES_FIRST = ROLE_ENTRY | ROLE_RESOLVER | ROLE_SYNC_ENTRY | ROLE_MARK | ROLE_WORK,
    ROLES_LAST = ROLE_MARK | ROLE_LEAVES | ROLE_LOADS_RSP | ROLE_SYSCALL | ROLE_SYNC_RETURN |
                 ROLE_RESULT | ROLE_WORK,
};

// An event, but for its address.
struct pattern {
    struct xtrace_event event;
    struct formula address;
    uint8_t lane; // of a gather or scatter
};

// What passages along a piece add up to. The last two are for pieces with ROLE_WORK.
struct usage {
    uint64_t passages, work, idle;
};

struct piece {
    uint16_t roles;  // of its first leg and its last
    uint16_t weight; // how many of its instructions pass the code filter
    uint16_t pattern_count;
    bool ends_route;
    const struct pattern *patterns; // of the events of those instructions; of one round
    const struct route_leg *first, *last;
    const struct route *route;
    struct usage recent; // the ledger's
};

struct plan {
    struct piece *pieces; // NULL until it is made
    size_t words;         // of a passage
};

struct planner {
    uint32_t wants; // the kinds of events to make patterns for
    struct code_filter *filter;
    unsigned (*roles)(void *user, const struct route_leg *leg);
    void *user;

    ARRAY(struct plan) plans; // by route
    struct pool pool;
};

// The plan for the route with this number, which must exist. It moves when another is made; its
// pieces last as long as the planner.
const struct plan *planner_make(struct planner *planner, uint32_t number);

// A piece with no roles, from `first` to `last`.
struct piece planner_cut(struct planner *planner, const struct route *route,
                         const struct route_leg *first, const struct route_leg *last);

// Has the plans that pass this address made anew, because its roles have changed.
void planner_forget(struct planner *planner, uint64_t address);

void planner_finish(struct planner *planner);

// Whether the piece's instruction was interrupted, so that only its work counts.
static inline bool piece_is_unfinished(const struct piece *piece)
{
    return piece->ends_route && piece->route->unfinished;
}
