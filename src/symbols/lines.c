#include "symbols/lines.h"

#include <dwarf.h>
#include <search.h>

#include "symbols/debug_file.h"
#include "symbols/line_program.h"
#include "symbols/source_path.h"
#include "symbols/unpack.h"
#include "util/map.h"
#include "util/sorted.h"

struct sequence {
    uint64_t start, end;
    Dwarf_Off unit;
    struct line_program program; // about to make its rows
    line_rows rows;              // empty until asked for
};

struct lines {
    Elf *elf, *shared_elf;
    Dwarf *dwarf;
    struct scanner shared_strings;
    ARRAY(struct sequence) sequences; // by address
    const struct go_table *go;
    struct map paths;     // from the pointer to a file's name to its full path
    void *distinct_paths; // a search tree
};

typedef ARRAY(GElf_Shdr) section_list;

// Of several copies of one function, the linker keeps the first, which therefore goes last here.
static int compare_sequences(const void *left, const void *right)
{
    const struct sequence *a = left, *b = right;

    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->unit < b->unit) - (a->unit > b->unit);
}

static section_list code_sections(Elf *elf)
{
    section_list code = {0};
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
            ARRAY_PUSH(code, header);
    }
    return code;
}

// Linkers move the rows of what they discard to 0 or to -1, where there is no code.
static bool is_live(const section_list *code, const struct sequence *sequence)
{
    ARRAY_FOR_EACH(section, *code) {
        if (sequence->start - section->sh_addr < section->sh_size)
            return sequence->start < sequence->end;
    }
    return false;
}

static void index_unit(struct lines *lines, Dwarf_Die *unit, struct scanner programs,
                       const section_list *code)
{
    struct sequence sequence = {.unit = dwarf_dieoffset(unit)};
    line_rows rows = {0};
    Dwarf_Attribute attribute;
    Dwarf_Word offset;

    if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0 ||
        !line_program_init(&sequence.program, scan_after(programs, offset)))
        return;
    for (struct line_program next = sequence.program; line_program_next(&next, &rows);
         sequence.program = next) {
        sequence.start = rows.items[0].address;
        sequence.end = rows.items[rows.count - 1].address;
        if (is_live(code, &sequence))
            ARRAY_PUSH(lines->sequences, sequence);
    }
    ARRAY_FINISH(rows);
}

// With split DWARF the lines stay with the skeleton units, so the other files are not needed.
static void index_units(struct lines *lines, struct scanner programs)
{
    section_list code = code_sections(lines->elf);
    Dwarf_CU *unit = NULL;
    Dwarf_Die top;
    uint8_t type;

    while (dwarf_get_units(lines->dwarf, unit, &unit, NULL, &type, &top, NULL) == 0) {
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            index_unit(lines, &top, programs, &code);
    }
    ARRAY_SORT(lines->sequences, compare_sequences);
    ARRAY_FINISH(code);
}

// libdw reads all of the DWARF at once, so the descriptor can go afterwards.
static Dwarf *begin_dwarf(Elf *elf, struct lack *lack)
{
    unpack_zstd_sections(elf, lack);
    return dwarf_begin_elf(elf, DWARF_C_READ, NULL);
}

static Elf_Scn *line_section(Elf *elf)
{
    GElf_Shdr header;
    Elf_Scn *section = image_section(elf, ".debug_line", &header);

    return section ? section : image_section(elf, ".zdebug_line", &header);
}

static void read_dwarf(struct lines *lines, struct image *image, const struct xtrace_module *module,
                       struct lack *lack)
{
    struct image shared;

    *lack = (struct lack){.cause = "its debug information is damaged, or of an unknown kind"};
    lines->shared_strings = image_bytes(NULL);
    lines->dwarf = begin_dwarf(image->elf, lack);
    if (!lines->dwarf)
        return;
    if (debug_file_open_shared(&shared, image, lines->dwarf, module)) {
        dwarf_setalt(lines->dwarf, begin_dwarf(shared.elf, lack));
        lines->shared_strings =
            image_bytes(image_section(shared.elf, ".debug_str", &(GElf_Shdr){0}));
        lines->shared_elf = image_keep(&shared);
    }

    struct scanner programs = image_bytes(line_section(image->elf));
    lines->elf = image_keep(image);
    index_units(lines, programs);
}

struct lines *lines_read(const struct xtrace_module *module, const struct go_table *go,
                         struct lack *lack)
{
    struct lines *lines = xcalloc(1, sizeof *lines);
    struct image image, debug = {0};
    const char *fault = image_open(&image, module);

    if (fault)
        *lack = (struct lack){.cause = fault};
    else if (debug_file_open(&debug, &image, module, lack) && line_section(debug.elf))
        read_dwarf(lines, &debug, module, lack);
    else if (line_section(image.elf))
        read_dwarf(lines, &image, module, lack);
    else if (debug.elf)
        *lack = LACK_NO_DEBUG_INFO;
    image_close(&debug);
    image_close(&image);
    lines->go = go;
    if (lines->sequences.count || go)
        *lack = (struct lack){0};
    return lines;
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(left, right);
}

// libdw refuses a shared file into which dwz has put nothing but strings.
const char *lines_string(const struct lines *lines, Dwarf_Attribute attribute)
{
    Dwarf_Word offset;

    if (attribute.form != DW_FORM_GNU_strp_alt)
        return dwarf_formstring(&attribute);
    attribute.form = DW_FORM_data4; // dwz writes only 32-bit DWARF
    return dwarf_formudata(&attribute, &offset) == 0 ? scan_string_at(lines->shared_strings, offset)
                                                     : NULL;
}

// NULL if unknown.
static const char *directory_of_unit(const struct lines *lines, Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;

    return dwarf_attr(unit, DW_AT_comp_dir, &attribute) ? lines_string(lines, attribute) : NULL;
}

// `unit` may be NULL.
static const char *full_path(struct lines *lines, Dwarf_Die *unit, const char *name)
{
    char *known = map_get(&lines->paths, (uintptr_t)name);
    if (known)
        return known;

    char *path = source_path(directory_of_unit(lines, unit), name);
    known = *(char **)must_have(tsearch(path, &lines->distinct_paths, compare_paths));
    map_put(&lines->paths, (uintptr_t)name, known);
    if (known != path)
        free(path);
    return known; // NOLINT(clang-analyzer-unix.Malloc): the tree owns it
}

Dwarf_CFI *lines_frame_rules(const struct lines *lines)
{
    return lines->dwarf ? dwarf_getcfi(lines->dwarf) : NULL;
}

bool lines_have_dwarf(const struct lines *lines)
{
    return lines->sequences.count;
}

bool lines_unit(const struct lines *lines, uint64_t address, Dwarf_Die *unit)
{
    const struct sequence *sequence =
        sorted_last_up_to(SORTED_BY(lines->sequences, start), address);

    return sequence && address < sequence->end && dwarf_offdie(lines->dwarf, sequence->unit, unit);
}

static struct source_line find_in_dwarf(struct lines *lines, uint64_t address)
{
    struct sequence *sequence = sorted_last_up_to(SORTED_BY(lines->sequences, start), address);
    if (!sequence || address >= sequence->end)
        return (struct source_line){0};
    if (!sequence->rows.count)
        line_program_next(&sequence->program, &sequence->rows);

    const struct line_row *row = sorted_last_up_to(SORTED_BY(sequence->rows, address), address);
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (!row || !dwarf_offdie(lines->dwarf, sequence->unit, &unit) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return (struct source_line){0};

    const char *name = dwarf_filesrc(files, row->file, NULL, NULL);
    return (struct source_line){name ? full_path(lines, &unit, name) : NULL, row->line};
}

struct source_line lines_find(struct lines *lines, uint64_t address)
{
    struct source_line line = find_in_dwarf(lines, address);

    if (!line.file && lines->go) {
        line = go_table_line(lines->go, address);
        line.file = line.file ? full_path(lines, NULL, line.file) : NULL;
    }
    return line;
}
