// Reads its input as saved reports: one is written in another format, two are summed or compared.
#include "reports.h"

#include <stdio.h>
#include <string.h>

#include "cli/compare.h"
#include "invocation.h"
#include "target.h"

#define SEEDS_PLUGIN "p0000000"

static const struct use {
    const char *arguments;
    int (*act)(const struct options *options);
} for_one[] = {{"--merge", merge_files},
               {"--merge --format=json", merge_files},
               {"--merge --format=csv", merge_files},
               {"--merge --format=folded", merge_files},
               {"--merge --format=pprof", merge_files}},
  for_two[] = {{"--merge --format=json", merge_files},
               {"--diff --fail-above=1", diff_files},
               {"--diff --format=json --fail-above=by.function.main.instructions:1", diff_files},
               {"--diff --format=csv", diff_files}};

// xtrace keeps each layout of a plugin, and compares a new one with all of the same name. A new
// name for each run keeps the runs apart, and fast.
static void rename_plugin(char *text, size_t size)
{
    static unsigned run;
    char name[sizeof SEEDS_PLUGIN];
    size_t length = sizeof name - 1;

    snprintf(name, sizeof name, "p%07u", ++run % 10000000);
    for (char *at = text; (at = memmem(at, text + size - at, SEEDS_PLUGIN, length)); at += length)
        memcpy(at, name, length);
}

// Options are parsed when they are first used.
static void act(const struct use *use, struct invocation *invocation, const char *first,
                const char *second)
{
    if (!invocation->line)
        invocation_init(invocation, "%s %s %s", use->arguments, first, second);
    use->act(&invocation->options);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct input first, second;
    static struct invocation of_one[COUNT_OF(for_one)], of_two[COUNT_OF(for_two)];
    char *text = xmemdup(data, size), *gap = memchr(text, REPORT_SEPARATOR, size);

    rename_plugin(text, size);
    if (gap) {
        size_t use = size % COUNT_OF(for_two);

        act(&for_two[use], &of_two[use], input_fill(&first, text, gap - text),
            input_fill(&second, gap + 1, text + size - gap - 1));
    } else {
        size_t use = size % COUNT_OF(for_one);

        act(&for_one[use], &of_one[use], input_fill(&first, text, size), "");
    }
    free(text);
    return 0;
}
