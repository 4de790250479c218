// The functions and objects of a module: which one a place is in, and what they are called.
#include "symbols/symbols.h"

#include <inttypes.h>
#include <string.h>

#include "decode/patterns.h"
#include "symbols/catalogue.h"
#include "symbols/symbol_names.h"

#define GENERATED_NAME "[jit]"

static uint64_t later_of(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static struct function locate(struct catalogue *catalogue, uint64_t offset)
{
    GElf_Phdr segment = catalogue_segment_at(catalogue, offset);
    uint64_t address = offset - segment.p_offset + segment.p_vaddr;
    const struct symbol_range *range = table_range_before(&catalogue->facts.table, address);

    if (range && address < range->end)
        return (struct function){catalogue, range->symbol, .start = range->symbol->start};

    uint64_t start =
        later_of(segment.p_vaddr, function_starts_before(&catalogue->facts.starts, address));
    return (struct function){catalogue, .start = later_of(start, range ? range->end : 0)};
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
        catalogue_note_once(function->catalogue, "names", &function->catalogue->facts.no_names);
    if (!function->name)
        function->name = function->symbol
                             ? name_of_symbol(function->symbol)
                             : name_of_address(function->catalogue->module, function->start);
    return function->name;
}

char *symbols_describe(const struct xtrace_insn *insn)
{
    struct function *function = symbols_function(insn->module, insn->offset);
    uint64_t address = symbols_address(insn->module, insn->offset);

    if (function->catalogue->facts.generated)
        return xasprintf(GENERATED_NAME " 0x%" PRIx64, insn->address);
    if (!function->symbol) {
        catalogue_note_fault(function->catalogue);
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

    catalogue_note_fault(catalogue);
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
