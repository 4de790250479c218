#include "invocation.h"

#include <assert.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const char *input_fill(struct input *input, const void *data, size_t size)
{
    if (!*input->path) {
        input->file = memfd_create("input", 0);
        snprintf(input->path, sizeof input->path, "/proc/self/fd/%d", input->file);
    }

    bool filled =
        pwrite(input->file, data, size, 0) == (ssize_t)size && !ftruncate(input->file, size);
    assert(filled);
    return input->path;
}

void invocation_init(struct invocation *invocation, const char *format, ...)
{
    static struct plugin_registry registry;
    va_list values;
    size_t count = 0;

    va_start(values, format);
    char *given = xvasprintf(format, values), *rest;
    va_end(values);
    *invocation = (struct invocation){.line = xasprintf("xtrace -o /dev/null %s", given)};
    free(given);

    for (char *word = strtok_r(invocation->line, " ", &rest); word;
         word = strtok_r(NULL, " ", &rest))
        invocation->arguments[count++] = word;
    assert(count < COUNT_OF(invocation->arguments));
    optind = 0;

    bool parsed = options_parse(&invocation->options, &registry, count, invocation->arguments);
    assert(parsed);
}

void invocation_finish(struct invocation *invocation)
{
    options_finish(&invocation->options);
    free(invocation->line);
}
