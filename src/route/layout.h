// Which values a route needs, and how its addresses follow from them. A register is recorded when
// it is first needed, and again only after it has changed by an amount that is not a constant.
#pragma once

#include "route/route.h"

enum { LEG_MOST_ACCESSES = 16, LEG_MOST_WORDS = 32 };

// Room for the arrays of one route.
struct layout {
    struct route_leg legs[ROUTE_MOST_LEGS];
    struct route_access accesses[ROUTE_MOST_LEGS * LEG_MOST_ACCESSES];
    struct source sources[ROUTE_MOST_LEGS * LEG_MOST_WORDS];
};

// The result, which has no number, points into `layout`.
struct route layout_route(struct layout *layout, const struct route_leg *legs, size_t count,
                          bool with_addresses);

// Whether an address of the instruction is more than a 64-bit sum of its parts. Such an address
// is a SOURCE_ADDRESS, and so is that of each lane of a gather or scatter, in consecutive words.
bool layout_needs_evaluation(const struct xtrace_op *op);
