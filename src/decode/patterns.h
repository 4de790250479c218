// Lists of mnemonics, as the decoder's tables write them.
#pragma once

#include <stdbool.h>

// Whether `name` matches one of `patterns`: shell patterns with single spaces between them.
bool patterns_match(const char *patterns, const char *name);
