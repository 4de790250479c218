#include "analysis/places/namesakes.h"

#include <string.h>

#include "symbols/facts.h"
#include "symbols/symbol_names.h"
#include "tables/intern.h"

static int compare_symbols(const void *left_pointer, const void *right_pointer)
{
    const struct symbol *left = left_pointer, *right = right_pointer;
    int order = strcmp(left->name, right->name);

    return order ? order : (left->start > right->start) - (left->start < right->start);
}

// The symbols that give functions their names, sorted by name and then by address.
static symbol_list list_functions(const struct table *table)
{
    symbol_list functions = {0};

    ARRAY_FOR_EACH(range, table->ranges) {
        const struct symbol *symbol = range->symbol;

        if (range->start == symbol->start && symbol->kind == SYMBOL_FUNCTION && !symbol->version)
            ARRAY_PUSH(functions, *symbol);
    }
    ARRAY_SORT(functions, compare_symbols);
    return functions;
}

static void search(struct namesakes *namesakes, const struct xtrace_module *module)
{
    symbol_list functions = list_functions(symbols_table(module));

    for (size_t first = 0, end = 1; first < functions.count; first = end++) {
        while (end < functions.count &&
               strcmp(functions.items[end].name, functions.items[first].name) == 0)
            end++;
        for (size_t i = first; end - first > 1 && i < end; i++) {
            struct function *function =
                symbols_function(module, symbols_offset(module, functions.items[i].start));
            const char *name = intern_printf("%s [%zu of %zu]", symbols_function_name(function),
                                             i - first + 1, end - first);

            map_put(&namesakes->names, (uintptr_t)function, (void *)name);
        }
    }
    ARRAY_FINISH(functions);
}

const char *namesakes_name(struct namesakes *namesakes, const struct xtrace_module *module,
                           uint64_t offset)
{
    struct function *function = symbols_function(module, offset);

    if (map_add_key(&namesakes->modules, (uintptr_t)module))
        search(namesakes, module);

    const char *name = map_get(&namesakes->names, (uintptr_t)function);
    return name ? name : symbols_function_name(function);
}

const char *namesakes_scope_name(struct namesakes *namesakes, const struct inline_scope *scope)
{
    if (scope->entry)
        return namesakes_name(namesakes, scope->module,
                              symbols_offset(scope->module, scope->entry));

    const char *name = map_get(&namesakes->names, (uintptr_t)scope);
    if (!name) {
        char *plain = name_demangle(scope->symbol);

        name = intern(plain);
        map_put(&namesakes->names, (uintptr_t)scope, (void *)name);
        free(plain);
    }
    return name;
}

void namesakes_finish(struct namesakes *namesakes)
{
    map_finish(&namesakes->modules);
    map_finish(&namesakes->names);
}
