#include "symbols/symbols.h"

#include <inttypes.h>
#include <string.h>

#include "symbols/facts.h"
#include "symbols/image.h"
#include "symbols/lines.h"
#include "symbols/names.h"
#include "symbols/plt.h"
#include "util/map.h"
#include "util/message.h"
#include "util/pool.h"

#define GENERATED_NAME "[jit]"

enum {
    UNREAD_STRETCH = 4096 // what stands in for a function in a file that cannot be read
};

// All that is known of one module.
struct catalogue {
    const struct xtrace_module *module;
    struct module_facts facts;
    Elf *elf, *debug_elf;     // own the symbols' names; NULL if there is no such file
    struct lines *lines;      // NULL until asked for
    struct map adopted_lines; // by offset
    struct map functions;     // by start address
};

static struct map catalogues; // by module

struct function {
    const struct catalogue *catalogue;
    const struct symbol *symbol; // or NULL
    uint64_t start;
    char *name; // NULL until asked for
};

static void read_segments(struct catalogue *catalogue, Elf *elf)
{
    GElf_Phdr segment;

    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD)
            ARRAY_PUSH(catalogue->facts.segments, segment);
        else if (segment.p_type == PT_GNU_EH_FRAME)
            function_starts_read(&catalogue->facts.starts, elf, &segment);
    }
}

static void read_file(struct catalogue *catalogue)
{
    const char *path = catalogue->module->path;
    struct image image, debug;
    const char *fault = image_open(&image, catalogue->module);

    if (fault) {
        message_note("no names for the code in %s: %s", path, fault);
        return;
    }
    read_segments(catalogue, image.elf);
    table_add_symbols(&catalogue->facts.table, image.elf);
    if (image_open_debug(&debug, &image, path))
        table_add_symbols(&catalogue->facts.table, debug.elf);
    plt_add_symbols(&catalogue->facts.table, image.elf);
    table_index(&catalogue->facts.table);
    catalogue->elf = image_keep(&image);
    catalogue->debug_elf = image_keep(&debug);
}

static struct catalogue *catalogue_of(const struct xtrace_module *module)
{
    struct catalogue *catalogue = map_get(&catalogues, (uintptr_t)module);

    if (!catalogue) {
        catalogue = xcalloc(1, sizeof *catalogue);
        catalogue->module = module;
        catalogue->facts.generated = image_is_generated(module);
        if (!catalogue->facts.generated)
            read_file(catalogue);
        map_put(&catalogues, (uintptr_t)module, catalogue);
    }
    return catalogue;
}

const struct module_facts *symbols_facts(const struct xtrace_module *module)
{
    return &catalogue_of(module)->facts;
}

void symbols_adopt(const struct xtrace_module *module, const struct module_facts *facts)
{
    struct catalogue *catalogue = xcalloc(1, sizeof *catalogue);

    catalogue->module = module;
    catalogue->facts = *facts;
    table_index(&catalogue->facts.table);
    map_put(&catalogues, (uintptr_t)module, catalogue);
}

void symbols_adopt_line(const struct xtrace_module *module, uint64_t offset,
                        struct source_line line)
{
    static struct pool lines;

    map_put(&catalogue_of(module)->adopted_lines, offset,
            memcpy(pool_take(&lines, sizeof line), &line, sizeof line));
}

void module_facts_finish(struct module_facts *facts)
{
    ARRAY_FINISH(facts->segments);
    ARRAY_FINISH(facts->table.symbols);
    ARRAY_FINISH(facts->table.objects);
    ARRAY_FINISH(facts->starts.addresses);
}

// The segment that holds the offset, or for want of one a stretch around it.
static GElf_Phdr segment_at(const struct catalogue *catalogue, uint64_t offset)
{
    ARRAY_FOR_EACH(segment, catalogue->facts.segments) {
        if (offset - segment->p_offset < segment->p_filesz)
            return *segment;
    }

    uint64_t start = catalogue->facts.generated ? 0 : offset - offset % UNREAD_STRETCH;
    return (GElf_Phdr){.p_offset = start, .p_vaddr = start};
}

uint64_t symbols_address(const struct xtrace_module *module, uint64_t offset)
{
    GElf_Phdr segment = segment_at(catalogue_of(module), offset);

    return offset - segment.p_offset + segment.p_vaddr;
}

uint64_t symbols_offset(const struct xtrace_module *module, uint64_t address)
{
    ARRAY_FOR_EACH(segment, catalogue_of(module)->facts.segments) {
        if (address - segment->p_vaddr < segment->p_filesz)
            return address - segment->p_vaddr + segment->p_offset;
    }
    return address;
}

struct extent symbols_extent(const struct xtrace_module *module, uint64_t code_offset)
{
    const struct module_facts *facts = symbols_facts(module);

    // Segments are in order of address. The page may hold the end of an earlier one too.
    ARRAY_FOR_EACH(segment, facts->segments) {
        const GElf_Phdr *last = &facts->segments.items[facts->segments.count - 1];

        if (segment->p_flags & PF_X && code_offset < segment->p_offset + segment->p_filesz)
            return (struct extent){facts->segments.items->p_vaddr, last->p_vaddr + last->p_memsz,
                                   code_offset - segment->p_offset + segment->p_vaddr};
    }
    return (struct extent){0};
}

static uint64_t later_of(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static struct function locate(const struct catalogue *catalogue, uint64_t offset)
{
    GElf_Phdr segment = segment_at(catalogue, offset);
    uint64_t address = offset - segment.p_offset + segment.p_vaddr;
    const struct span *span = table_span_before(&catalogue->facts.table, address);

    if (span && address < span->end)
        return (struct function){catalogue, span->symbol, .start = span->symbol->start};

    uint64_t start =
        later_of(segment.p_vaddr, function_starts_before(&catalogue->facts.starts, address));
    return (struct function){catalogue, .start = later_of(start, span ? span->end : 0)};
}

struct function *symbols_function(const struct xtrace_module *module, uint64_t offset)
{
    struct catalogue *catalogue = catalogue_of(module);
    struct function found = locate(catalogue, offset);
    struct function *function = map_get(&catalogue->functions, found.start);

    if (!function) {
        function = xmemdup(&found, sizeof found);
        map_put(&catalogue->functions, found.start, function);
    }
    return function;
}

static char *name_of_symbol(const struct symbol *symbol)
{
    char *plain = name_demangle(symbol->name);
    const char *qualifier = symbol->kind == SYMBOL_STUB       ? "plt"
                            : symbol->kind == SYMBOL_RESOLVER ? "resolver"
                                                              : symbol->version;
    if (!qualifier)
        return plain;

    char *name = xasprintf("%s@%s", plain, qualifier);
    free(plain);
    return name;
}

static char *name_of_address(const struct xtrace_module *module, uint64_t address)
{
    return xasprintf("%s+0x%" PRIx64, basename(module->path), address);
}

const char *symbols_function_name(struct function *function)
{
    if (function->catalogue->facts.generated)
        return GENERATED_NAME;
    if (!function->name)
        function->name = function->symbol
                             ? name_of_symbol(function->symbol)
                             : name_of_address(function->catalogue->module, function->start);
    return function->name;
}

struct source_line symbols_line(const struct xtrace_module *module, uint64_t offset)
{
    struct catalogue *catalogue = catalogue_of(module);
    const struct source_line *adopted = map_get(&catalogue->adopted_lines, offset);

    if (!catalogue->elf)
        return adopted ? *adopted : (struct source_line){0};
    if (!catalogue->lines)
        catalogue->lines = lines_read(module);
    return lines_find(catalogue->lines, symbols_address(module, offset));
}

char *symbols_describe(const struct xtrace_insn *insn)
{
    struct function *function = symbols_function(insn->module, insn->offset);
    uint64_t address = symbols_address(insn->module, insn->offset);

    if (function->catalogue->facts.generated)
        return xasprintf(GENERATED_NAME " 0x%" PRIx64, insn->address);
    if (!function->symbol)
        return name_of_address(insn->module, address);
    return xasprintf("%s+0x%" PRIx64 " (%s)", symbols_function_name(function),
                     address - function->start, basename(insn->module->path));
}

static bool has_namesake(const struct table *table, const struct symbol *object)
{
    ARRAY_FOR_EACH(other, table->objects) {
        if (other->start != object->start && strcmp(other->name, object->name) == 0)
            return true;
    }
    return false;
}

char *symbols_describe_data(const struct xtrace_module *module, uint64_t address)
{
    const struct table *table = &symbols_facts(module)->table;
    const struct symbol *object = table_object_at(table, address);
    char *place = name_of_address(module, address);

    if (!object)
        return place;

    char *name = name_demangle(object->name), *text;
    if (has_namesake(table, object))
        text = xasprintf("%s (%s)", name, place);
    else if (address > object->start)
        text = xasprintf("%s+0x%" PRIx64, name, address - object->start);
    else
        text = xstrdup(name);
    free(name);
    free(place);
    return text;
}

static bool is_entry_named(const struct symbol *symbol, const char *glob)
{
    if (symbol->kind == SYMBOL_STUB || symbol->kind == SYMBOL_SECTION)
        return false;
    if (name_matches(glob, symbol->name))
        return !name_is_cold(symbol->name);
    if (!symbol->version || !strchr(glob, '@'))
        return false;

    char *versioned = xasprintf("%s@%s", symbol->name, symbol->version);
    bool matches = name_matches(glob, versioned);
    free(versioned);
    return matches;
}

void symbols_find_entries(const struct xtrace_module *module, const char *glob,
                          void (*found)(void *user, struct entry_point entry), void *user)
{
    struct catalogue *catalogue = catalogue_of(module);
    const struct symbol *first_alias = NULL, *reported = NULL;

    ARRAY_FOR_EACH(symbol, catalogue->facts.table.symbols) {
        if (!first_alias || first_alias->start != symbol->start)
            first_alias = symbol;
        if (first_alias == reported || !is_entry_named(symbol, glob))
            continue;
        reported = first_alias;

        ARRAY_FOR_EACH(segment, catalogue->facts.segments) {
            uint64_t distance = symbol->start - segment->p_vaddr;

            if (distance < segment->p_filesz)
                found(user, (struct entry_point){segment->p_offset + distance,
                                                 first_alias->kind == SYMBOL_RESOLVER});
        }
    }
}
