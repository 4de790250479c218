// Preloaded into xtrace: once it has seized a thread, its allocation number $FAIL_AT fails, by
// returning NULL or, with $BY_ABORT, as an assertion does.
// build: gcc -O1 -shared -fPIC -D_GNU_SOURCE
#include <dlfcn.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/ptrace.h>

void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static long left = -1;

long ptrace(enum __ptrace_request request, ...)
{
    long (*next)(enum __ptrace_request, ...) = dlsym(RTLD_NEXT, "ptrace");
    va_list list;

    va_start(list, request);
    long tid = va_arg(list, long), address = va_arg(list, long), data = va_arg(list, long);
    va_end(list);
    if (request == PTRACE_SEIZE && left == -1)
        left = atol(getenv("FAIL_AT"));
    return next(request, tid, address, data);
}

static bool fails(void)
{
    if (left <= 0 || --left)
        return false;
    if (getenv("BY_ABORT"))
        abort();
    return true;
}

void *calloc(size_t count, size_t size)
{
    return fails() ? NULL : __libc_calloc(count, size);
}

void *reallocarray(void *old, size_t count, size_t size)
{
    return fails() ? NULL : __libc_realloc(old, count * size);
}
