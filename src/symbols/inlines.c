#include "symbols/inlines.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/die_names.h"
#include "symbols/inline_ranges.h"
#include "symbols/symbol_names.h"
#include "util/hash.h"

#define LACK_DAMAGED \
    ((struct lack){.cause = "its debug information is damaged, or a part is missing"})

static const char *keep_text(struct inlines *inlines, char *text)
{
    char *kept = strcpy(pool_take(&inlines->pool, strlen(text) + 1), text);

    free(text);
    return kept;
}

const struct inline_scope *inlines_intern(struct inlines *inlines, struct inline_scope wanted)
{
    uint64_t key = hash_mix(hash_mix(HASH_START, (uintptr_t)wanted.outer), wanted.entry);
    struct inline_scope *scope;

    for (const char *at = wanted.symbol; *at; at++)
        key = hash_mix(key, *at);
    MAP_FOR_EACH_CANDIDATE(scope, &inlines->scopes, key) {
        if (scope->outer == wanted.outer && scope->entry == wanted.entry &&
            !strcmp(scope->symbol, wanted.symbol))
            return scope;
    }
    scope = pool_take(&inlines->pool, sizeof *scope);
    *scope = wanted;
    scope->module = inlines->module;
    map_put(&inlines->scopes, key, scope);
    return scope;
}

// A linker may have merged the function with an unrelated one that has the same code.
static bool is_named_after(const struct symbol *symbol, const char *name)
{
    char *shown = name_demangle(symbol->name), *stem = must_have(strndup(name, strcspn(name, "<")));
    bool fits = strstr(shown, stem) || strstr(stem, shown);

    free(shown);
    free(stem);
    return fits;
}

// Where the DWARF has no mangled name, an out-of-line copy knows it, or a more public alias.
static struct inline_scope identify(struct inlines *inlines, const struct inline_ranges *unit,
                                    Dwarf_Die *die)
{
    const char *mangled = die_mangled_name(inlines->lines, die),
               *plain = die_plain_name(inlines->lines, die);
    uint64_t entry = (uintptr_t)map_get(&unit->entries, (uintptr_t)die_declaration(die).addr);
    const struct symbol_range *range = table_range_before(inlines->table, entry);
    const struct symbol *copy = range && range->symbol->start == entry ? range->symbol : NULL;

    if (copy && (mangled ? !strcmp(mangled, copy->name) : plain && is_named_after(copy, plain))) {
        const char *original = keep_text(inlines, name_original(copy->name));

        return (struct inline_scope){.symbol = original,
                                     .entry = strcmp(original, copy->name) ? 0 : entry};
    }
    if (mangled || !plain)
        return (struct inline_scope){.symbol = mangled};
    return (struct inline_scope){.symbol =
                                     keep_text(inlines, die_qualified_name(inlines->lines, die))};
}

// An instance without a name counts as a part of the one around it.
static const struct inline_scope *scope_of(struct inlines *inlines,
                                           const struct inline_ranges *unit,
                                           struct inline_instance *instance)
{
    if (!instance || instance->scope)
        return instance ? instance->scope : NULL;

    // The copies of a constructor share a declaration, but so they do a name.
    uintptr_t key = (uintptr_t)die_declaration(&instance->die).addr;
    struct inline_scope *function = map_get(&inlines->functions, key);
    if (!function) {
        function = pool_take(&inlines->pool, sizeof *function);
        *function = identify(inlines, unit, &instance->die);
        map_put(&inlines->functions, key, function);
    }

    struct inline_scope wanted = *function;
    wanted.outer = scope_of(inlines, unit, instance->outer);
    if (!wanted.symbol)
        *inlines->lack = LACK_DAMAGED;
    return instance->scope = wanted.symbol ? inlines_intern(inlines, wanted) : wanted.outer;
}

static void read_unit(struct inlines *inlines, struct inline_ranges *ranges, Dwarf_Die *unit)
{
    Dwarf_Die split;
    uint8_t type;

    if (dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) != 0)
        *inlines->lack = LACK_DAMAGED;
    else if (type == DW_UT_skeleton && !split.addr)
        *inlines->lack = (struct lack){.cause = "a .dwo file of its split DWARF was not found"};
    else if (!inline_ranges_read(ranges, inlines->lines, type == DW_UT_skeleton ? &split : unit))
        *inlines->lack = LACK_DAMAGED;
}

const struct inline_scope *inlines_find(struct inlines *inlines, uint64_t address)
{
    Dwarf_Die unit;

    if (!lines_unit(inlines->lines, address, &unit))
        return NULL;

    struct inline_ranges *ranges = map_get(&inlines->units, dwarf_dieoffset(&unit));
    if (!ranges) {
        ranges = pool_take(&inlines->pool, sizeof *ranges);
        map_put(&inlines->units, dwarf_dieoffset(&unit), ranges);
        read_unit(inlines, ranges, &unit);
    }
    return scope_of(inlines, ranges, inline_ranges_find(ranges, address));
}
