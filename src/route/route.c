#include "route/route.h"

#include <string.h>

#include "route/layout.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/map.h"
#include "util/pool.h"

struct route_table all_routes;

static struct map interned; // by a hash of the legs
static struct pool pool;

static const void *keep(const void *items, size_t count, size_t size)
{
    return count ? memcpy(pool_take(&pool, count * size), items, count * size) : NULL;
}

const struct route *route_adopt(const struct route *route)
{
    struct route *kept = pool_take(&pool, sizeof *kept);

    *kept = *route;
    kept->number = all_routes.count;
    kept->legs = keep(route->legs, route->leg_count, sizeof *route->legs);
    kept->accesses = keep(route->accesses, route->access_count, sizeof *route->accesses);
    kept->sources = keep(route->sources, route->words, sizeof *route->sources);
    ARRAY_PUSH(all_routes, kept);
    return kept;
}

static bool is_along(const struct route *route, const struct route_leg *legs, size_t count)
{
    for (size_t i = 0; i < count && i < route->leg_count; i++) {
        if (route->legs[i].insn != legs[i].insn || route->legs[i].taken != legs[i].taken ||
            route->legs[i].probes != legs[i].probes)
            return false;
    }
    return route->leg_count == count;
}

const struct route *route_intern(const struct route_leg *legs, size_t count, bool unfinished,
                                 bool with_addresses)
{
    static struct layout layout;
    const struct route *route;
    uint64_t key = hash_mix(HASH_START, with_addresses);

    for (size_t i = 0; i < count; i++)
        key = hash_mix(key, (uintptr_t)legs[i].insn + legs[i].taken);
    MAP_FOR_EACH_CANDIDATE(route, &interned, key) {
        if (route->unfinished == unfinished && is_along(route, legs, count))
            return route;
    }

    struct route laid_out = layout_route(&layout, legs, count, with_addresses);
    laid_out.unfinished = unfinished;
    route = route_adopt(&laid_out);
    map_put(&interned, key, (void *)route);
    return route;
}
