// Symbol names as compilers write them: mangling, and the suffixes of clones.
#pragma once

#include <stdbool.h>

// The name as its author would write it, in a string that the caller frees.
char *name_demangle(const char *symbol);

// The symbol without the suffix of a clone, in a string that the caller frees.
char *name_original(const char *symbol);

// Whether the symbol is a part that the compiler moved out of a function, and is never called.
bool name_is_cold(const char *symbol);

// Whether `glob` matches the symbol, or that of which it is a clone, in any of its spellings.
bool name_matches(const char *glob, const char *symbol);
