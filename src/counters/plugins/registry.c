#include "counters/plugins/registry.h"

#include <string.h>

#include "counters/plugins/containment.h"
#include "tables/plugin_layout.h"
#include "util/container.h"

struct plugin {
    struct xtrace_counter counter;
    argument_list arguments;
    struct containment containment;
};

const struct xtrace_counter *registry_add(struct plugin_registry *registry,
                                          const struct xtrace_counter *counter,
                                          argument_list arguments)
{
    struct plugin *plugin =
        xmemdup(&(struct plugin){*counter, .arguments = arguments}, sizeof *plugin);

    plugin->counter.name = xasprintf(PLUGINS_KEY ".%s", counter->name);
    containment_init(&plugin->containment, &plugin->counter);
    ARRAY_PUSH(registry->plugins, plugin);
    return &plugin->counter;
}

static bool layouts_match(const struct xtrace_counter *one, const struct xtrace_counter *other)
{
    json_t *first = layout_describe(one), *second = layout_describe(other);
    bool match = json_equal(first, second);

    json_decref(first);
    json_decref(second);
    return match;
}

const struct xtrace_counter *registry_find(const struct plugin_registry *registry,
                                           const struct xtrace_counter *counter, bool same_layout)
{
    ARRAY_FOR_EACH(plugin, registry->plugins) {
        const struct xtrace_counter *known = &(*plugin)->counter;

        if (strcmp(counter_plugin_name(known), counter->name) == 0 &&
            (!same_layout || layouts_match(known, counter)))
            return known;
    }
    return NULL;
}

// NULL for a built-in counter.
static struct plugin *plugin_of(const struct xtrace_counter *counter)
{
    return counter_plugin_name(counter) ? CONTAINER_OF(counter, struct plugin, counter) : NULL;
}

bool registry_has_arguments(const struct xtrace_counter *counter, const argument_list *arguments)
{
    const argument_list *own = &plugin_of(counter)->arguments;

    return own->count == arguments->count &&
           (!own->count || !memcmp(own->items, arguments->items, own->count * sizeof *own->items));
}

const char *registry_start(const struct xtrace_counter *counter, void **state)
{
    *state = NULL;
    if (!counter_plugin_name(counter))
        return counter->create ? counter->create(state, NULL, 0) : NULL;

    struct plugin *plugin = CONTAINER_OF(counter, struct plugin, counter);
    struct containment *containment = *state = &plugin->containment;
    if (!containment->declared.create)
        return NULL;
    return containment->declared.create(&containment->state, plugin->arguments.items,
                                        plugin->arguments.count);
}

bool registry_has_failed(const struct xtrace_counter *counter)
{
    const struct plugin *plugin = plugin_of(counter);

    return plugin && plugin->containment.has_failed;
}
