// The layouts are those of pcHeader, moduledata and _func in Go's runtime package.
#include "symbols/go_table.h"

#include "symbols/image.h"
#include "symbols/scanner.h"
#include "util/sorted.h"

// The header's first word: a magic number, an instruction alignment of 1, and 8-byte pointers.
#define MAGIC_SINCE_1_18 UINT64_C(0x08010000fffffff0)
#define MAGIC_SINCE_1_20 UINT64_C(0x08010000fffffff1)

// Offsets in bytes.
enum {
    WORD = 8,
    HEADER_FUNCTION_COUNT = 1 * WORD,
    HEADER_NAMES = 4 * WORD,
    HEADER_UNITS = 5 * WORD,
    HEADER_FILES = 6 * WORD,
    HEADER_RUNS = 7 * WORD,
    HEADER_FUNCTIONS = 8 * WORD,
    MODULE_NAMES = 1 * WORD,
    MODULE_TEXT = 22 * WORD,
    FUNCTION_NAME = 4,
    FUNCTION_FILE_RUNS = 20,
    FUNCTION_LINE_RUNS = 24,
    FUNCTION_UNIT = 32,
};

struct go_function {
    uint64_t start;
    struct scanner record;
};

struct go_table {
    struct scanner names, units, files, runs;
    ARRAY(struct go_function) functions; // by address
};

static Elf_Scn *next_data_section(Elf *elf, Elf_Scn *section, GElf_Xword flags, GElf_Shdr *header)
{
    while ((section = image_next_section(elf, section, SHT_PROGBITS, header))) {
        if ((header->sh_flags & (flags | SHF_EXECINSTR)) == flags)
            break;
    }
    return section;
}

// Some linkers leave the pointers of a position-independent file to its relocations alone.
static void relocate(Elf *elf, uint8_t *bytes, size_t size, uint64_t address)
{
    GElf_Shdr header;
    GElf_Rela relocation;

    for (Elf_Scn *section = NULL;
         (section = image_next_section(elf, section, SHT_RELA, &header));) {
        Elf_Data *data = elf_getdata(section, NULL);

        for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
            uint64_t at = relocation.r_offset - address;

            if (GELF_R_TYPE(relocation.r_info) == R_X86_64_RELATIVE && at < size &&
                size - at >= WORD)
                memcpy(bytes + at, &relocation.r_addend, WORD);
        }
    }
}

// The address from which functions are counted; 0 if this is not the program's header after all.
// Since Go 1.26 only the module's record has it, which begins with pointers to header and names.
static uint64_t find_text(Elf *elf, uint64_t header_address, uint64_t names_offset)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL;
         (section = next_data_section(elf, section, SHF_ALLOC | SHF_WRITE, &header));) {
        struct scanner data = image_bytes(section);

        relocate(elf, (uint8_t *)data.at, scan_left(data), header.sh_addr);
        for (; scan_left(data); data = scan_after(data, WORD)) {
            if (scan_fixed_at(data, 0, WORD) == header_address &&
                scan_fixed_at(data, MODULE_NAMES, WORD) == header_address + names_offset)
                return scan_fixed_at(data, MODULE_TEXT, WORD);
        }
    }
    return 0;
}

static struct scanner part_of(struct scanner header, size_t field)
{
    return scan_after(header, scan_fixed_at(header, field, WORD));
}

static struct go_table *read_table(struct scanner header, uint64_t text)
{
    struct go_table *go = xcalloc(1, sizeof *go);
    struct scanner records = part_of(header, HEADER_FUNCTIONS), index = records;
    uint64_t count = scan_fixed_at(header, HEADER_FUNCTION_COUNT, WORD);

    go->names = part_of(header, HEADER_NAMES);
    go->units = part_of(header, HEADER_UNITS);
    go->files = part_of(header, HEADER_FILES);
    go->runs = part_of(header, HEADER_RUNS);
    while (go->functions.count < count && scan_left(index)) {
        uint64_t start = text + scan_fixed(&index, 4);

        ARRAY_PUSH(go->functions,
                   (struct go_function){start, scan_after(records, scan_fixed(&index, 4))});
    }
    return go;
}

static struct go_table *search_section(Elf *elf, Elf_Scn *section, uint64_t address)
{
    for (struct scanner data = image_bytes(section); scan_left(data);
         data = scan_after(data, WORD), address += WORD) {
        uint64_t word = scan_fixed_at(data, 0, WORD), text;

        if ((word == MAGIC_SINCE_1_18 || word == MAGIC_SINCE_1_20) &&
            (text = find_text(elf, address, scan_fixed_at(data, HEADER_NAMES, WORD))))
            return read_table(data, text);
    }
    return NULL;
}

struct go_table *go_table_read(Elf *elf)
{
    GElf_Shdr header;
    Elf_Scn *section = image_section(elf, ".gopclntab", &header);
    struct go_table *go = NULL;

    if (section)
        return search_section(elf, section, header.sh_addr);
    // In a position-independent file it may have another name, or be a part of another section.
    if (!image_section(elf, ".go.buildinfo", &header))
        return NULL;
    while (!go && (section = next_data_section(elf, section, SHF_ALLOC, &header)))
        go = search_section(elf, section, header.sh_addr);
    return go;
}

// A value that holds for a function's code up to an address.
struct value_run {
    uint64_t end;
    uint32_t value;
};

// The run that holds the address, or else the function's last. Runs are stored as the change of
// the value, with its sign in the lowest bit, and a length.
static struct value_run find_run(const struct go_table *go, const struct go_function *function,
                                 size_t field, uint64_t address)
{
    uint64_t offset = scan_fixed_at(function->record, field, 4);
    struct scanner runs = scan_after(go->runs, offset);
    struct value_run run = {function->start, UINT32_MAX};

    while (offset && run.end <= address && scan_left(runs)) {
        uint32_t change = scan_leb128(&runs, false);

        if (change == 0 && run.end != function->start)
            break;
        run.value += change & 1 ? ~(change >> 1) : change >> 1;
        run.end += scan_leb128(&runs, false);
    }
    return run;
}

void go_table_add_symbols(const struct go_table *go, struct table *table)
{
    ARRAY_FOR_EACH(function, go->functions) {
        struct symbol symbol = {
            .start = function->start,
            .end = find_run(go, function, FUNCTION_LINE_RUNS, UINT64_MAX).end,
            .name = scan_string_at(go->names, scan_fixed_at(function->record, FUNCTION_NAME, 4)),
            .kind = SYMBOL_FUNCTION,
            .binding = STB_GLOBAL,
            .sized = true,
        };

        // C functions that Go's own linker has placed have no lines.
        if (symbol.end == symbol.start && function + 1 < go->functions.items + go->functions.count)
            symbol.end = function[1].start;
        if (symbol.name && *symbol.name && symbol.start < symbol.end)
            ARRAY_PUSH(table->symbols, symbol);
    }
}

struct source_line go_table_line(const struct go_table *go, uint64_t address)
{
    const struct go_function *function =
        sorted_last_up_to(SORTED_BY(go->functions, start), address);
    if (!function)
        return (struct source_line){0};

    struct value_run file = find_run(go, function, FUNCTION_FILE_RUNS, address);
    struct value_run line = find_run(go, function, FUNCTION_LINE_RUNS, address);
    if (address >= file.end || address >= line.end || file.value == UINT32_MAX)
        return (struct source_line){0};

    uint64_t number = scan_fixed_at(function->record, FUNCTION_UNIT, 4) + file.value;
    return (struct source_line){scan_string_at(go->files, scan_fixed_at(go->units, 4 * number, 4)),
                                line.value};
}
