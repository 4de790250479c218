// Allocation that never returns NULL: a lack of memory is a failure, as in util/failure.h.
#pragma once

#include <stdarg.h>
#include <stddef.h>

// Zeroed memory.
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
void *xmemdup(const void *data, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) __attribute__((returns_nonnull, format(printf, 1, 2)));
char *xvasprintf(const char *format, va_list arguments)
    __attribute__((returns_nonnull, format(printf, 1, 0)));

// For allocations made elsewhere: fails if `memory` is NULL, and returns it otherwise.
void *must_have(void *memory) __attribute__((returns_nonnull));
