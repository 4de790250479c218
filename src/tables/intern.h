// The strings of reports, each stored once until xtrace exits. xtrace_name() numbers them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Whether xtrace_name() has given out this number.
bool is_interned(uint64_t name);

// The text that xtrace_name() gave this number; NULL for 0.
const char *interned_text(uint64_t name);

// The stored copy of `text`; NULL for NULL. Equal texts give the same pointer.
const char *intern(const char *text);
const char *intern_printf(const char *format, ...) __attribute__((format(printf, 1, 2)));
