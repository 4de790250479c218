// Modules that are known from a recording, in place of their files.
#include "symbols/facts.h"

#include <string.h>

#include "symbols/catalogue.h"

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
    ARRAY_FINISH(facts->table.ranges);
    ARRAY_FINISH(facts->starts.addresses);
}
