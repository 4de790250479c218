#include "cli/window_option.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "cli/values.h"
#include "tables/intern.h"
#include "traces/trace_format.h"
#include "util/message.h"

enum { MOST_WINDOWS = 1000, LONGEST_LINE = 128 };

struct simpoints {
    const char *path;
    uint64_t interval, warmup;
};

static bool add_window(window_list *windows, struct window_range range)
{
    if (windows->count == MOST_WINDOWS) {
        message_error("a run can have %d windows at most", MOST_WINDOWS);
        return false;
    }
    ARRAY_PUSH(*windows, range);
    return true;
}

bool window_option_parse(const char *text, window_list *windows)
{
    char *list = xstrdup(text), *rest = list;
    bool good = true;

    while (good && rest) {
        char *length = strsep(&rest, ",");
        const char *skip = strsep(&length, ":");
        struct window_range range;

        good = length && parse_count(skip, &range.skip) && parse_count(length, &range.length) &&
               range.length && range.length <= UINT64_MAX - range.skip;
        if (!good)
            message_error(
                "--window takes SKIP:LENGTH with a length above 0, such as 2G:10M, not '%s'", text);
        good = good && add_window(windows, range);
    }
    free(list);
    return good;
}

static bool set_key(struct simpoints *simpoints, const char *pair)
{
    static const char interval[] = "interval=", warmup[] = "warmup=";

    if (strncmp(pair, interval, strlen(interval)) == 0 &&
        parse_count(pair + strlen(interval), &simpoints->interval) && simpoints->interval)
        return true;
    if (strncmp(pair, warmup, strlen(warmup)) == 0 &&
        parse_count(pair + strlen(warmup), &simpoints->warmup))
        return true;
    message_error(
        "--simpoints takes interval=N, above 0, and warmup=N after the file's name, not '%s'",
        pair);
    return false;
}

// A line has the number of an interval, and then that of its cluster. It is cut up.
static bool parse_line(const struct simpoints *simpoints, char *line, struct window_range *range)
{
    static const char spaces[] = " \t\r\n";
    char *rest;
    const char *first = strtok_r(line, spaces, &rest), *second = strtok_r(NULL, spaces, &rest);
    uint64_t interval, cluster;

    if (!first) {
        *range = (struct window_range){0};
        return true;
    }
    if (!parse_number(first, UINT64_MAX / simpoints->interval - 1, &interval) || !second ||
        !parse_number(second, UINT64_MAX, &cluster) || strtok_r(NULL, spaces, &rest))
        return false;

    uint64_t start = interval * simpoints->interval;
    uint64_t warmup = simpoints->warmup < start ? simpoints->warmup : start;
    *range = (struct window_range){start - warmup, warmup + simpoints->interval};
    return true;
}

static bool read_lines(const struct simpoints *simpoints, FILE *file, window_list *windows)
{
    char line[LONGEST_LINE];

    for (size_t number = 1; fgets(line, sizeof line, file); number++) {
        struct window_range range;

        if (!(strchr(line, '\n') || feof(file)) || !parse_line(simpoints, line, &range)) {
            message_error("%s:%zu: expected the numbers of an interval and a cluster, as "
                          "SimPoint's -saveSimpoints writes them",
                          simpoints->path, number);
            return false;
        }
        if (range.length && !add_window(windows, range))
            return false;
    }
    if (ferror(file))
        message_error("cannot read %s: %s", simpoints->path, strerror(errno));
    else if (!windows->count)
        message_error("%s names no interval", simpoints->path);
    return !ferror(file) && windows->count;
}

bool simpoints_option_parse(const char *text, window_list *windows)
{
    char *list = xstrdup(text), *rest = list;
    struct simpoints simpoints = {strsep(&rest, ","), .interval = bbv_format.key.preset};
    bool good = true;

    while (good && rest)
        good = set_key(&simpoints, strsep(&rest, ","));

    FILE *file = good ? fopen(simpoints.path, "re") : NULL;
    if (good && !file)
        message_error("cannot read %s: %s", simpoints.path, strerror(errno));
    good = file && read_lines(&simpoints, file, windows);
    if (file)
        fclose(file);
    free(list);
    return good;
}

const char *windows_describe(const window_list *windows)
{
    char *text = NULL;
    size_t size;
    FILE *out = must_have(open_memstream(&text, &size));

    ARRAY_FOR_EACH(range, *windows)
        fprintf(out, "%s%" PRIu64 ":%" PRIu64, range == windows->items ? "--window=" : ",",
                range->skip, range->length);
    fclose(out);

    const char *option = intern(must_have(text));
    free(text);
    return option;
}
