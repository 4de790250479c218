#include "symbols/symbols.h"

#include <inttypes.h>
#include <string.h>

#include "decode/patterns.h"
#include "symbols/debug_file.h"
#include "symbols/facts.h"
#include "symbols/frame_rules.h"
#include "symbols/go_table.h"
#include "symbols/image.h"
#include "symbols/inlines.h"
#include "symbols/lines.h"
#include "symbols/plt.h"
#include "symbols/symbol_names.h"
#include "symbols/unpack.h"
#include "target/modules.h"
#include "util/map.h"
#include "util/pool.h"

#define GENERATED_NAME "[jit]"

enum {
    UNREAD_STRETCH = 4096 // what stands in for a function in a file that cannot be read
};

// All that is known of one module.
struct catalogue {
    const struct xtrace_module *module;
    struct module_facts facts;
    Elf *elf, *debug_elf, *mini_elf; // own the symbols' names; NULL if there is no such file
    struct go_table *go;             // or NULL
    bool noted;                      // the user has been told what it lacks
    struct lines *lines;             // NULL until asked for
    struct map adopted_lines;        // by offset
    struct map adopted_scopes;       // by offset
    struct inlines inlines;
    bool has_read_frames; // the next two are known
    Elf *frames_elf;
    Dwarf_CFI *eh_frame;  // or NULL
    struct pool pool;     // holds the adopted lines
    struct map functions; // by start address
};

struct function {
    struct catalogue *catalogue;
    const struct symbol *symbol; // or NULL
    uint64_t start;
    char *name;                       // NULL until asked for
    bool is_judged, is_stub, is_cold; // the last two are known once the first is set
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

static void note_once(struct catalogue *catalogue, const char *what, const struct lack *lack)
{
    struct module_table *modules = module_of(catalogue->module)->table;

    if (catalogue->noted || !lack->cause)
        return;
    catalogue->noted = true;
    if (!modules->notes)
        modules->notes = xcalloc(1, sizeof *modules->notes);
    lack_note(modules->notes, what, catalogue->module->path, lack);
}

// For where names are not what the user asked for, or may yet be found in another module.
static void note_fault(struct catalogue *catalogue)
{
    if (!catalogue->facts.no_names.ordinary)
        note_once(catalogue, "names", &catalogue->facts.no_names);
}

static bool has_symtab(Elf *elf)
{
    GElf_Shdr header;

    return image_next_section(elf, NULL, SHT_SYMTAB, &header) != NULL;
}

// Reads the best that there is in place of a symtab. False if there is nothing.
static bool read_stand_in(struct catalogue *catalogue, Elf *elf, struct lack *lack)
{
    if (catalogue->go) {
        go_table_add_symbols(catalogue->go, &catalogue->facts.table);
        return true;
    }
    catalogue->mini_elf = unpack_mini_debug_info(elf, lack);
    if (catalogue->mini_elf)
        table_add_symbols(&catalogue->facts.table, catalogue->mini_elf);
    return catalogue->mini_elf != NULL;
}

static void read_file(struct catalogue *catalogue)
{
    struct module_facts *facts = &catalogue->facts;
    struct lack lack = LACK_STRIPPED;
    struct image image, debug;
    const char *fault = image_open(&image, catalogue->module);

    if (fault) {
        facts->no_names = facts->no_lines = facts->no_inlined = (struct lack){.cause = fault};
        return;
    }
    read_segments(catalogue, image.elf);
    catalogue->go = go_table_read(image.elf);
    table_add_symbols(&facts->table, image.elf);
    if (debug_file_open(&debug, &image, catalogue->module, &lack))
        table_add_symbols(&facts->table, debug.elf);
    if (!has_symtab(image.elf) && !has_symtab(debug.elf) &&
        !read_stand_in(catalogue, image.elf, &lack))
        facts->no_names = lack;
    plt_add_symbols(&facts->table, image.elf);
    table_index(&facts->table);
    catalogue->elf = image_keep(&image);
    catalogue->debug_elf = image_keep(&debug);
}

static struct catalogue *catalogue_of(const struct xtrace_module *module)
{
    struct catalogue *catalogue = module_of(module)->catalogue;

    if (!catalogue) {
        catalogue = xcalloc(1, sizeof *catalogue);
        catalogue->module = module;
        catalogue->facts.generated = image_is_generated(module);
        if (!catalogue->facts.generated)
            read_file(catalogue);
        module_of(module)->catalogue = catalogue;
    }
    return catalogue;
}

static struct catalogue *catalogue_with_lines(const struct xtrace_module *module)
{
    struct catalogue *catalogue = catalogue_of(module);

    if (catalogue->elf && !catalogue->lines) {
        struct lack lack = has_symtab(catalogue->elf) ? LACK_NO_DEBUG_INFO : LACK_STRIPPED;

        catalogue->lines = lines_read(module, catalogue->go, &lack);
        catalogue->facts.no_lines = lack;
        if (lack.cause || !lines_have_dwarf(catalogue->lines))
            catalogue->facts.no_inlined = lack.cause ? lack : LACK_NO_DEBUG_INFO;
        catalogue->inlines = (struct inlines){module, catalogue->lines, &catalogue->facts.table,
                                              .lack = &catalogue->facts.no_inlined};
    }
    return catalogue;
}

bool symbols_are_generated(const struct xtrace_module *module)
{
    const struct catalogue *catalogue = module_of(module)->catalogue;

    return catalogue ? catalogue->facts.generated : image_is_generated(module);
}

void symbols_read_ahead(const struct xtrace_module *module)
{
    catalogue_with_lines(module);
}

const struct table *symbols_table(const struct xtrace_module *module)
{
    return &catalogue_of(module)->facts.table;
}

const struct module_facts *symbols_facts(const struct xtrace_module *module)
{
    return &catalogue_with_lines(module)->facts;
}

void symbols_adopt(const struct xtrace_module *module, const struct module_facts *facts)
{
    struct catalogue *catalogue = xcalloc(1, sizeof *catalogue);

    catalogue->module = module;
    catalogue->inlines.module = module;
    catalogue->facts = *facts;
    table_index(&catalogue->facts.table);
    module_of(module)->catalogue = catalogue;
}

void symbols_adopt_line(const struct xtrace_module *module, uint64_t offset,
                        struct source_line line)
{
    struct catalogue *catalogue = catalogue_of(module);

    map_put(&catalogue->adopted_lines, offset,
            memcpy(pool_take(&catalogue->pool, sizeof line), &line, sizeof line));
}

const struct inline_scope *symbols_adopt_scope(struct inline_scope scope)
{
    return inlines_intern(&catalogue_of(scope.module)->inlines, scope);
}

void symbols_adopt_inlined(const struct inline_scope *scope, uint64_t offset)
{
    map_put(&catalogue_of(scope->module)->adopted_scopes, offset, (void *)scope);
}

void symbols_adopt_inlined_lack(const struct xtrace_module *module, struct lack lack)
{
    catalogue_of(module)->facts.no_inlined = lack;
}

static void destroy_adopted(struct catalogue *catalogue)
{
    if (!catalogue)
        return;
    MAP_FOR_EACH(entry, &catalogue->functions)
        free(((struct function *)entry->value)->name);
    map_finish_and_free(&catalogue->functions);
    map_finish(&catalogue->adopted_lines);
    map_finish(&catalogue->adopted_scopes);
    map_finish(&catalogue->inlines.scopes);
    pool_finish(&catalogue->inlines.pool);
    pool_finish(&catalogue->pool);
    module_facts_finish(&catalogue->facts);
    free(catalogue);
}

void symbols_release_adopted(struct module_table *modules)
{
    MAP_FOR_EACH(entry, &modules->by_inode) {
        for (struct module *module = entry->value, *next; module; module = next) {
            next = module->next;
            destroy_adopted(module->catalogue);
            free(module);
        }
    }
    map_finish(&modules->by_inode);
    free(modules->notes);
}

void module_facts_finish(struct module_facts *facts)
{
    ARRAY_FINISH(facts->segments);
    ARRAY_FINISH(facts->table.symbols);
    ARRAY_FINISH(facts->table.objects);
    ARRAY_FINISH(facts->table.spans);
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
    const struct module_facts *facts = &catalogue_of(module)->facts;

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

static struct function locate(struct catalogue *catalogue, uint64_t offset)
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

static bool is_stub(const struct symbol *symbol)
{
    return symbol->kind == SYMBOL_STUB || symbol->kind == SYMBOL_SECTION ||
           patterns_match("__x86_indirect_thunk* __x86_return_thunk __llvm_retpoline_* "
                          "__llvm_external_retpoline_*",
                          symbol->name);
}

struct landing symbols_landing(const struct xtrace_module *module, uint64_t offset)
{
    struct function *function = symbols_function(module, offset);
    const struct module_facts *facts = &function->catalogue->facts;
    const struct symbol *symbol = function->symbol;
    uint64_t address = symbols_address(module, offset);

    if (!function->is_judged && symbol) {
        function->is_stub = is_stub(symbol);
        function->is_cold = name_is_cold(symbol->name);
    }
    function->is_judged = true;

    bool has_entry = symbol ? symbol->kind != SYMBOL_LABEL || symbol->binding != STB_LOCAL
                            : function_starts_before(&facts->starts, address) == address;
    return (struct landing){
        .start = offset - (address - function->start),
        .is_entry = address == function->start && has_entry && !function->is_stub &&
                    !function->is_cold && !facts->generated,
        .is_named = symbol,
        .is_stub = function->is_stub,
        .is_cold = function->is_cold,
        .is_generated = facts->generated,
    };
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
    if (!function->symbol)
        note_once(function->catalogue, "names", &function->catalogue->facts.no_names);
    if (!function->name)
        function->name = function->symbol
                             ? name_of_symbol(function->symbol)
                             : name_of_address(function->catalogue->module, function->start);
    return function->name;
}

struct source_line symbols_line_quietly(const struct xtrace_module *module, uint64_t offset)
{
    struct catalogue *catalogue = catalogue_with_lines(module);
    const struct source_line *adopted = map_get(&catalogue->adopted_lines, offset);

    if (!catalogue->elf)
        return adopted ? *adopted : (struct source_line){0};
    return lines_find(catalogue->lines, symbols_address(module, offset));
}

struct source_line symbols_line(const struct xtrace_module *module, uint64_t offset)
{
    struct source_line line = symbols_line_quietly(module, offset);

    if (!line.file) {
        struct catalogue *catalogue = catalogue_of(module);

        note_once(catalogue, catalogue->facts.no_names.cause ? "names or lines" : "lines",
                  &catalogue->facts.no_lines);
    }
    return line;
}

const struct inline_scope *symbols_inline_scope_quietly(const struct xtrace_module *module,
                                                        uint64_t offset)
{
    struct catalogue *catalogue = catalogue_with_lines(module);

    if (!catalogue->elf)
        return map_get(&catalogue->adopted_scopes, offset);
    return inlines_find(&catalogue->inlines, symbols_address(module, offset));
}

const struct inline_scope *symbols_inline_scope(const struct xtrace_module *module, uint64_t offset)
{
    const struct inline_scope *scope = symbols_inline_scope_quietly(module, offset);
    struct catalogue *catalogue = catalogue_of(module);

    note_once(catalogue,
              catalogue->facts.no_names.cause ? "names or inlined functions" : "inlined functions",
              &catalogue->facts.no_inlined);
    return scope;
}

enum unwinding symbols_unwind(const struct xtrace_module *module, uint64_t offset,
                              struct frame_registers *registers, const struct memory *memory)
{
    struct catalogue *catalogue = catalogue_of(module);
    uint64_t address = symbols_address(module, offset);
    struct image image;

    if (!catalogue->has_read_frames && !image_open(&image, module)) {
        catalogue->eh_frame = dwarf_getcfi_elf(image.elf);
        catalogue->frames_elf = image_keep(&image);
    }
    catalogue->has_read_frames = true;

    enum unwinding result = frame_rules_apply(catalogue->eh_frame, address, registers, memory);
    if (result != UNWIND_FAILED || !catalogue->elf)
        return result;
    return frame_rules_apply(lines_frame_rules(catalogue_with_lines(module)->lines), address,
                             registers, memory);
}

char *symbols_describe(const struct xtrace_insn *insn)
{
    struct function *function = symbols_function(insn->module, insn->offset);
    uint64_t address = symbols_address(insn->module, insn->offset);

    if (function->catalogue->facts.generated)
        return xasprintf(GENERATED_NAME " 0x%" PRIx64, insn->address);
    if (!function->symbol) {
        note_fault(function->catalogue);
        return name_of_address(insn->module, address);
    }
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
    const struct table *table = &catalogue_of(module)->facts.table;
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

    note_fault(catalogue);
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
