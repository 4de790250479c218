#include "util/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/failure.h"

void *must_have(void *memory)
{
    if (!memory)
        failure_raise("out of memory");
    return memory;
}

void *xcalloc(size_t count, size_t size)
{
    return must_have(calloc(count ? count : 1, size));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
    return must_have(reallocarray(old, count ? count : 1, size));
}

void *xmemdup(const void *data, size_t size)
{
    void *copy = xreallocarray(NULL, size, 1);

    return size ? memcpy(copy, data, size) : copy;
}

char *xstrdup(const char *text)
{
    return must_have(strdup(text));
}

char *xasprintf(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return text;
}

char *xvasprintf(const char *format, va_list arguments)
{
    char *text;

    return must_have(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}
