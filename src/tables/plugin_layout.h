// What a report says of a plugin's tables, so that it can be read without the plugin.
#pragma once

#include <jansson.h>

#include <xtrace/counter.h>

// Within xtrace a counter's name is its JSON path, which for a plugin is "plugins.NAME".
#define PLUGINS_KEY "plugins"
#define LAYOUTS_KEY "plugin_layouts"

// NAME, or NULL for a built-in counter.
const char *counter_plugin_name(const struct xtrace_counter *counter);

// Its summary, reported tables and ratios, with the public header's field names and numbers.
json_t *layout_describe(const struct xtrace_counter *counter);
