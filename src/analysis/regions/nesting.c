#include "analysis/regions/nesting.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tables/report.h"
#include "util/alloc.h"
#include "util/hash.h"
#include "util/message.h"

static unsigned depth_of(const struct named_region *region)
{
    return region ? region->depth : 0;
}

const char *region_row_name(const char *name)
{
    if (!name || !*name)
        return "[unnamed]";
    return strcmp(name, OUTSIDE_ROW) == 0 ? "\\" OUTSIDE_ROW : name;
}

// Whether one more region is too much. It warns the first time.
static bool is_past_limit(struct region_names *names, const struct named_region *outer,
                          const char *name)
{
    bool is_deep = depth_of(outer) == DEEPEST_REGION;
    char limit[48];

    if (is_deep)
        snprintf(limit, sizeof limit, "nest deeper than %d", DEEPEST_REGION);
    else if (names->regions.count == MOST_NAMED_REGIONS)
        snprintf(limit, sizeof limit, "number more than %d", MOST_NAMED_REGIONS);
    else if (names->row_bytes > MOST_MIB_OF_ROW_NAMES << 20)
        snprintf(limit, sizeof limit, "have more than %d MiB of names", MOST_MIB_OF_ROW_NAMES);
    else
        return false;
    if (!names->warned_of_limit)
        message_warning("regions %s, so '%.200s' and its like count for the region around them%s",
                        limit, name, is_deep ? "; is an XTRACE_END missing?" : "");
    names->warned_of_limit = true;
    return true;
}

// NULL if it would be past a limit.
static const struct named_region *find_region(struct region_names *names,
                                              const struct named_region *outer, const char *name)
{
    uint64_t key = hash_mix(HASH_START, (uintptr_t)outer);
    struct named_region *region;

    for (const char *at = name; *at; at++)
        key = hash_mix(key, (unsigned char)*at);
    MAP_FOR_EACH_CANDIDATE(region, &names->regions, key) {
        if (region->outer == outer && strcmp(region->name, name) == 0)
            return region;
    }
    if (is_past_limit(names, outer, name))
        return NULL;
    region = xcalloc(1, sizeof *region);
    map_put(&names->regions, key, region);
    *region = (struct named_region){outer, xstrdup(name),
                                    outer ? xasprintf("%s/%s", outer->row, name) : xstrdup(name),
                                    depth_of(outer) + 1};
    names->row_bytes += strlen(region->row);
    return region;
}

bool nesting_begin(struct nesting *nesting, struct region_names *names, const char *name)
{
    const struct named_region *inner =
        nesting->excess ? NULL : find_region(names, nesting->region, region_row_name(name));

    if (inner)
        nesting->region = inner;
    else
        nesting->excess++;
    return inner;
}

void nesting_end(struct nesting *nesting, struct region_names *names)
{
    if (nesting->excess) {
        nesting->excess--;
    } else if (nesting->region) {
        nesting->region = nesting->region->outer;
        if (nesting->inherited > depth_of(nesting->region))
            nesting->inherited--;
    } else if (!names->warned_of_end) {
        message_warning("XTRACE_END was passed by a thread that is in no region, and is ignored");
        names->warned_of_end = true;
    }
}

struct nesting nesting_inherit(const struct nesting *nesting)
{
    return (struct nesting){nesting->region, nesting->excess, depth_of(nesting->region)};
}

void nesting_check_end(const struct nesting *nesting, struct region_names *names)
{
    if (depth_of(nesting->region) == nesting->inherited || names->warned_of_begin)
        return;
    message_warning(
        "no XTRACE_END closed the region '%.200s', so it lasted to the end of its thread",
        nesting->region->row);
    names->warned_of_begin = true;
}

void region_names_finish(struct region_names *names)
{
    MAP_FOR_EACH(entry, &names->regions) {
        struct named_region *region = entry->value;

        free(region->name);
        free(region->row);
    }
    map_finish_and_free(&names->regions);
}
