#include "symbols/lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <search.h>
#include <string.h>

#include "symbols/image.h"
#include "util/array.h"
#include "util/map.h"
#include "util/sorted.h"

struct unit_range {
    uint64_t start, end;
    Dwarf_Die unit;
};

struct lines {
    Dwarf *dwarf;
    ARRAY(struct unit_range) ranges; // by address
    struct map paths;                // from libdw's pointer to a file's name to its full path
    void *distinct_paths;            // a search tree
};

static int compare_ranges(const void *left, const void *right)
{
    const struct unit_range *a = left, *b = right;

    return (a->start > b->start) - (a->start < b->start);
}

// libdw's own search for a unit needs .debug_aranges, which Clang and rustc may leave out.
static void index_units(struct lines *lines)
{
    Dwarf_CU *unit = NULL;
    struct unit_range range;

    while (dwarf_get_units(lines->dwarf, unit, &unit, NULL, NULL, &range.unit, NULL) == 0) {
        Dwarf_Addr base;
        ptrdiff_t at = 0;

        while ((at = dwarf_ranges(&range.unit, at, &base, &range.start, &range.end)) > 0) {
            if (range.start != 0 && range.start < range.end) // discarded code lies at 0
                ARRAY_PUSH(lines->ranges, range);
        }
    }
    ARRAY_SORT(lines->ranges, compare_ranges);
}

// Keeps the image if it has DWARF, all of which libdw reads at once.
static Dwarf *begin_dwarf(struct image *image)
{
    Dwarf *dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);

    if (dwarf)
        image_keep(image);
    return dwarf;
}

struct lines *lines_read(const struct xtrace_module *module)
{
    struct lines *lines = xcalloc(1, sizeof *lines);
    struct image image, debug;

    if (image_open(&image, module))
        return lines;
    if (image_open_debug(&debug, &image, module->path))
        lines->dwarf = begin_dwarf(&debug);
    if (!lines->dwarf)
        lines->dwarf = begin_dwarf(&image);
    image_close(&debug);
    image_close(&image);
    if (lines->dwarf)
        index_units(lines);
    return lines;
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(left, right);
}

static const char *full_path(struct lines *lines, Dwarf_Die *unit, const char *name)
{
    char *known = map_get(&lines->paths, (uintptr_t)name);
    if (known)
        return known;

    // A relative directory is one that the build has made anonymous, and is part of the name.
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    bool joins = name[0] != '/' && directory && directory[0] == '/';
    char *path = joins ? xasprintf("%s/%s", directory, name) : xstrdup(name);

    known = *(char **)must_have(tsearch(path, &lines->distinct_paths, compare_paths));
    map_put(&lines->paths, (uintptr_t)name, known);
    if (known != path)
        free(path);
    return known; // NOLINT(clang-analyzer-unix.Malloc): the tree owns it
}

struct source_line lines_find(struct lines *lines, uint64_t address)
{
    struct unit_range *range = sorted_last_up_to(SORTED_BY(lines->ranges, start), address);
    if (!range || address >= range->end)
        return (struct source_line){0};

    Dwarf_Line *line = dwarf_getsrc_die(&range->unit, address);
    const char *name = dwarf_linesrc(line, NULL, NULL);
    int number;
    if (!name || dwarf_lineno(line, &number) != 0)
        return (struct source_line){0};
    return (struct source_line){full_path(lines, &range->unit, name), number};
}
