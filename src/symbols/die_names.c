#include "symbols/die_names.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/symbol_names.h"
#include "util/alloc.h"

enum { MOST_LINKS = 16, MOST_QUALIFIERS = 64 }; // damaged entries may form a ring

static bool follow_link(Dwarf_Die *die)
{
    Dwarf_Attribute link;
    Dwarf_Die next;

    if ((!dwarf_attr(die, DW_AT_abstract_origin, &link) &&
         !dwarf_attr(die, DW_AT_specification, &link)) ||
        !dwarf_formref_die(&link, &next))
        return false;
    *die = next;
    return true;
}

Dwarf_Die die_declaration(Dwarf_Die *function)
{
    Dwarf_Die die = *function;

    for (int links = 0; links < MOST_LINKS && follow_link(&die);)
        links++;
    return die;
}

static const char *text_of(const struct lines *lines, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    const char *text =
        dwarf_attr_integrate(die, name, &attribute) ? lines_string(lines, attribute) : NULL;

    return text && *text ? text : NULL;
}

const char *die_plain_name(const struct lines *lines, Dwarf_Die *function)
{
    return text_of(lines, function, DW_AT_name);
}

// Any other linkage name is an assembler label, such as glibc's __GI_memcpy.
const char *die_mangled_name(const struct lines *lines, Dwarf_Die *function)
{
    const char *name = text_of(lines, function, DW_AT_linkage_name);

    if (!name)
        name = text_of(lines, function, DW_AT_MIPS_linkage_name);
    return name && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R') ? name : NULL;
}

// Entries do not point to their parents, but each lies between its parent and that one's sibling.
static bool step_towards(Dwarf_Die *die, const Dwarf_Die *goal)
{
    Dwarf_Die next;

    if (dwarf_child(die, die) != 0)
        return false;
    while (die->addr < goal->addr && dwarf_siblingof(die, &next) == 0 && next.addr <= goal->addr)
        *die = next;
    return die->addr < goal->addr;
}

// Frees `prefix`, and returns it with the entry's part of a qualified name.
static char *qualify(const struct lines *lines, char *prefix, Dwarf_Die *die, bool is_lambda)
{
    const char *name = die_plain_name(lines, die), *mangled = die_mangled_name(lines, die);
    int tag = dwarf_tag(die), line = 0;
    char *longer;

    if (tag == DW_TAG_lexical_block)
        return prefix;
    if (tag == DW_TAG_subprogram && mangled) {
        free(prefix);
        prefix = name_demangle(mangled);
        longer = xasprintf("%s::", prefix);
    } else if (name || tag == DW_TAG_namespace) {
        longer = xasprintf("%s%s::", prefix, name ? name : "(anonymous namespace)");
    } else {
        dwarf_decl_line(die, &line);
        longer = xasprintf(line ? "%s{%s at line %d}::" : "%s{%s}::", prefix,
                           is_lambda ? "lambda" : "unnamed type", line);
    }
    free(prefix);
    return longer;
}

static bool is_in_c(Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);

    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11;
}

char *die_qualified_name(const struct lines *lines, Dwarf_Die *function)
{
    const char *name = die_plain_name(lines, function);
    Dwarf_Die declaration = die_declaration(function), die;
    char *prefix = xstrdup("");

    if (dwarf_diecu(&declaration, &die, NULL, NULL) && !is_in_c(&die)) {
        bool is_lambda = strncmp(name, "operator()", strlen("operator()")) == 0;

        for (int depth = 0; depth < MOST_QUALIFIERS && step_towards(&die, &declaration); depth++)
            prefix = qualify(lines, prefix, &die, is_lambda);
    }

    char *whole = xasprintf("%s%s", prefix, name);
    free(prefix);
    return whole;
}
