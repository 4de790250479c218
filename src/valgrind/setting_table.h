// Every option of Valgrind's that xtrace-valgrind knows, and what it does with each.
#pragma once

#include "valgrind/settings.h"

enum setting_type {
    SETTING_BOOL,   // yes or no
    SETTING_NUMBER, // a uint64_t
    SETTING_TEXT,
    SETTING_LIST,  // each use adds to a string_list
    SETTING_CACHE, // a struct cache_shape
    SETTING_ENGINE,
    SETTING_ISA,
};

// An option that has an effect.
struct setting_spec {
    const char *name;
    unsigned tools; // enum tool
    enum setting_type type;
    size_t field;     // its offset in struct settings
    const char *help; // NULL for a second name
};

// NULL if the tool has no such option.
const struct setting_spec *setting_find(const char *name, enum tool tool);

// Whether the option only steers Valgrind's own machinery, or its reports of errors.
bool setting_has_no_effect(const char *name);

// For an option whose effect cannot be given: the one value that asks for none, or "" if there is
// no such value. NULL for any other option.
const char *setting_harmless_value(const char *name);
