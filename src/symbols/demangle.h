// libiberty's demanglers, kept apart because its header clashes with util/alloc.h.
#pragma once

#include <stdbool.h>

// The C++ or Rust name, in a string that the caller frees; NULL if it is not a mangled one.
char *demangle(const char *name, bool with_parameters);
