#include "plugin/registry.h"

#include <string.h>

#include "report/layout.h"

struct plugin {
    struct xtrace_counter counter;
    argument_list arguments;
};

static ARRAY(struct plugin *) plugins;

const struct xtrace_counter *registry_add(const struct xtrace_counter *counter,
                                          argument_list arguments)
{
    struct plugin *plugin = xmemdup(&(struct plugin){*counter, arguments}, sizeof *plugin);

    plugin->counter.name = xasprintf(PLUGINS_KEY ".%s", counter->name);
    ARRAY_PUSH(plugins, plugin);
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

const struct xtrace_counter *registry_find(const struct xtrace_counter *counter, bool same_layout)
{
    ARRAY_FOR_EACH(plugin, plugins) {
        const struct xtrace_counter *known = &(*plugin)->counter;

        if (strcmp(counter_plugin_name(known), counter->name) == 0 &&
            (!same_layout || layouts_match(known, counter)))
            return known;
    }
    return NULL;
}

argument_list registry_arguments(const struct xtrace_counter *counter)
{
    ARRAY_FOR_EACH(plugin, plugins) {
        if (&(*plugin)->counter == counter)
            return (*plugin)->arguments;
    }
    return (argument_list){0};
}
