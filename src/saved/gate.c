#include "saved/gate.h"

#include <string.h>

#include "report/columns.h"
#include "report/sheet.h"
#include "util/message.h"

// A long double holds every count exactly.
struct measure {
    bool found, is_ratio;
    long double value;
};

// What follows `key` and a dot at the start of `path`, or NULL. `path` may be NULL.
static const char *after(const char *path, const char *key)
{
    size_t length = strlen(key);

    return path && strncmp(path, key, length) == 0 && path[length] == '.' ? path + length + 1
                                                                          : NULL;
}

static void add_count(struct measure *measure, uint64_t count)
{
    measure->found = true;
    measure->value += count;
}

static void measure_counts(struct measure *measure, const struct counts *counts, const char *path)
{
    uint64_t count;
    double ratio;

    if (counts_find(counts, path, &count))
        add_count(measure, count);
    for (size_t i = 0; i < counts->sheet_count; i++) {
        const struct xtrace_counter *counter = counts->sheets[i]->counter;
        const char *key = after(path, counter->name);

        for (uint32_t index = 0; key && index < counter->ratio_count; index++) {
            if (strcmp(key, counter->ratios[index].key) == 0 &&
                counts_ratio(counts, &counter->ratios[index], &ratio))
                *measure = (struct measure){true, true, ratio};
        }
    }
}

static struct measure measure_report(const struct report *report, const char *path)
{
    const struct {
        const char *key;
        uint64_t count;
    } of_run[] = {
        {"stepped", report->stepped},
        {"undecoded", report->undecoded},
        {"threads", report->threads},
        {"processes", report->processes},
    };
    struct measure measure = {0};

    for (size_t i = 0; i < COUNT_OF(of_run); i++) {
        if (strcmp(path, of_run[i].key) == 0)
            add_count(&measure, of_run[i].count);
    }
    measure_counts(&measure, &report->total, path);
    for (int key = 0; key < BY_KEY_COUNT; key++) {
        const char *row = after(after(path, "by"), by_key_names[key]);

        ARRAY_FOR_EACH(part, report->by[key].parts) {
            const char *rest = after(row, part_short_name(key, *part));

            if (rest)
                measure_counts(&measure, &(*part)->counts, rest);
        }
    }
    return measure;
}

bool gate_applies(const struct gate *gate, const struct report *old, const struct report *new)
{
    return measure_report(old, gate->metric).found || measure_report(new, gate->metric).found;
}

static char *describe(struct measure measure)
{
    if (measure.is_ratio)
        return xasprintf("%Lg", measure.value);
    return xstrdup(DIGIT_GROUPS((uint64_t)measure.value));
}

bool gate_passes(const struct gate *gate, const struct report *old, const struct report *new)
{
    struct measure was = measure_report(old, gate->metric), is = measure_report(new, gate->metric);

    if (is.value <= was.value)
        return true;

    // One rounding, as in the limit, so that growth of exactly the limit passes. From 0 it is inf.
    long double percent = 100 * (is.value - was.value) / was.value;
    if (percent <= gate->percent)
        return true;

    char *from = describe(was), *to = describe(is);
    if (was.value > 0)
        message_error("%s grew by %.6Lg%%, from %s to %s; the limit is %Lg%%", gate->metric,
                      percent, from, to, gate->percent);
    else
        message_error("%s grew from 0 to %s; the limit is %Lg%%", gate->metric, to, gate->percent);
    free(from);
    free(to);
    return false;
}
