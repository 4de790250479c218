#include "symbols/inline_ranges.h"

#include <dwarf.h>

#include "symbols/die_names.h"
#include "util/sorted.h"

enum { MOST_DEPTH = 1000 };

struct instance_range {
    uint64_t start, end;
    struct inline_instance *instance;
};

struct unit_reader {
    struct inline_ranges *result;
    const struct lines *lines;
    ARRAY(struct instance_range) ranges; // each instance's before those of the ones inside it
    bool is_damaged;
};

// What surrounds an entry.
struct surroundings {
    bool is_live; // a function that has code, which the linker has not discarded
    struct inline_instance *instance;
    unsigned depth;
};

static bool read_function(struct unit_reader *reader, Dwarf_Die *die)
{
    Dwarf_Addr base, start, end;
    ptrdiff_t next = dwarf_ranges(die, 0, &base, &start, &end);

    reader->is_damaged |= next < 0;
    if (next <= 0 || !lines_unit(reader->lines, start, &(Dwarf_Die){0}))
        return false;

    uintptr_t key = (uintptr_t)die_declaration(die).addr;
    if (start && !map_get(&reader->result->entries, key))
        map_put(&reader->result->entries, key, (void *)start);
    return true;
}

static struct inline_instance *read_instance(struct unit_reader *reader, Dwarf_Die *die,
                                             struct inline_instance *outer)
{
    struct inline_instance *instance = pool_take(&reader->result->pool, sizeof *instance);
    Dwarf_Addr base, start, end;
    ptrdiff_t next = 0;

    *instance = (struct inline_instance){*die, .outer = outer};
    while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
        if (start < end)
            ARRAY_PUSH(reader->ranges, (struct instance_range){start, end, instance});
    }
    reader->is_damaged |= next < 0;
    return instance;
}

// Types are searched too, since GCC puts the code of a lambda within its class.
static void read_children(struct unit_reader *reader, Dwarf_Die *parent, struct surroundings around)
{
    Dwarf_Die die;
    int status = ++around.depth < MOST_DEPTH ? dwarf_child(parent, &die) : -1;

    for (; status == 0; status = dwarf_siblingof(&die, &die)) {
        struct surroundings inside = around;
        int tag = dwarf_tag(&die);

        if (tag == DW_TAG_subprogram)
            inside = (struct surroundings){read_function(reader, &die), NULL, around.depth};
        else if (tag == DW_TAG_inlined_subroutine && around.is_live)
            inside.instance = read_instance(reader, &die, around.instance);
        read_children(reader, &die, inside);
    }
    reader->is_damaged |= status < 0;
}

static int compare_stretches(const void *left, const void *right)
{
    const struct inline_stretch *a = left, *b = right;

    return (a->start > b->start) - (a->start < b->start);
}

// Cuts the code at each end of each range. Then each range takes its stretches from those before
// it.
static void make_stretches(struct inline_ranges *result, const struct unit_reader *reader)
{
    size_t count = 0;

    ARRAY_FOR_EACH(range, reader->ranges) {
        ARRAY_PUSH(result->stretches, (struct inline_stretch){.start = range->start});
        ARRAY_PUSH(result->stretches, (struct inline_stretch){.start = range->end});
    }
    ARRAY_SORT(result->stretches, compare_stretches);
    ARRAY_FOR_EACH(stretch, result->stretches) {
        if (!count || stretch->start != result->stretches.items[count - 1].start)
            result->stretches.items[count++] = *stretch;
    }
    result->stretches.count = count;

    ARRAY_FOR_EACH(range, reader->ranges) {
        struct inline_stretch *stretch =
            sorted_last_up_to(SORTED_BY(result->stretches, start), range->start);

        for (; stretch && stretch->start < range->end; stretch++)
            stretch->innermost = range->instance;
    }
}

bool inline_ranges_read(struct inline_ranges *ranges, const struct lines *lines, Dwarf_Die *unit)
{
    struct unit_reader reader = {ranges, .lines = lines};

    read_children(&reader, unit, (struct surroundings){0});
    make_stretches(ranges, &reader);
    ARRAY_FINISH(reader.ranges);
    return !reader.is_damaged;
}

struct inline_instance *inline_ranges_find(const struct inline_ranges *ranges, uint64_t address)
{
    const struct inline_stretch *stretch =
        sorted_last_up_to(SORTED_BY(ranges->stretches, start), address);

    return stretch ? stretch->innermost : NULL;
}
