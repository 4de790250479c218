#include "report/saved/gate.h"

#include <signal.h>
#include <string.h>

#include "output/columns.h"
#include "report/call_figures.h"
#include "report/path_set.h"
#include "report/saved/plain_names.h"
#include "report/text.h"
#include "tables/intern.h"
#include "tables/sheet.h"
#include "util/message.h"

// A long double holds every count exactly.
struct measure {
    bool found, is_ratio;
    long double value;
    size_t rows; // of a breakdown, that it is the sum of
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
                *measure = (struct measure){true, true, ratio, measure->rows};
        }
    }
}

// With `plain`, a name also stands for those that another build may have given.
static bool is_named(enum by_key key, const struct part *part, const char *name,
                     const struct plain_names *plain)
{
    if (part_file(key, part))
        return path_has_tail(part->name, name);
    if (key == BY_MODULE && plain)
        return !strchr(name, '/') &&
               plain_module_name(plain, part->module) == plain_module_name(plain, name);
    if (key == BY_MODULE && path_has_tail(part->module, name))
        return true;
    if (plain && part->name[0] == name[0])
        return plain_function_name(plain, part->name) == plain_function_name(plain, name);
    return strcmp(part->name, name) == 0;
}

// `path` is a row's name, a dot and a path within the row. Both may have dots of their own.
static void measure_rows(struct measure *measure, const struct report *report, enum by_key key,
                         const char *path, const struct plain_names *plain)
{
    for (const char *dot = strchr(path, '.'); dot; dot = strchr(dot + 1, '.')) {
        const char *name = intern_printf("%.*s", (int)(dot - path), path);

        ARRAY_FOR_EACH(part, report->by[key].parts) {
            if (!is_named(key, *part, name, plain))
                continue;

            struct measure own = {0};
            measure_counts(&own, &(*part)->counts, dot + 1);
            measure->rows += own.found;
            measure_counts(measure, &(*part)->counts, dot + 1);
        }
    }
}

// `path` is a function's name, a dot and the name of a figure. If both "f" and "f.inclusive" could
// be the name, the shorter is meant.
static void measure_called(struct measure *measure, const struct call_tree *tree, const char *path,
                           const struct plain_names *plain)
{
    for (const char *dot = strchr(path, '.'); dot && !measure->found; dot = strchr(dot + 1, '.')) {
        const char *name = intern_printf("%.*s", (int)(dot - path), path);
        size_t figure = 0;

        while (figure < call_figure_count(tree) &&
               strcmp(call_figure_name(tree, figure), dot + 1) != 0)
            figure++;
        if (figure == call_figure_count(tree))
            continue;
        ARRAY_FOR_EACH(function, tree->functions) {
            if (is_named(BY_FUNCTION, &(struct part){.name = function->name}, name, plain)) {
                measure->rows++;
                add_count(measure, call_figure(function, figure));
            }
        }
    }
}

static struct measure measure_report(const struct report *report, const char *path,
                                     const struct plain_names *plain)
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

        if (row)
            measure_rows(&measure, report, key, row, plain);
    }

    const char *called = after(path, "calls.functions");
    if (called)
        measure_called(&measure, &report->calls, called, plain);
    return measure;
}

// A row goes by its plain name only if neither report has one with the very name.
static bool measure_both(const struct gate *gate, const struct report *old,
                         const struct report *new, struct measure *was, struct measure *is)
{
    struct plain_names plain;

    *was = measure_report(old, gate->metric, NULL);
    *is = measure_report(new, gate->metric, NULL);
    if (was->found || is->found)
        return true;
    plain_names_init(&plain);
    *was = measure_report(old, gate->metric, &plain);
    *is = measure_report(new, gate->metric, &plain);
    plain_names_finish(&plain);
    return was->found || is->found;
}

// For a metric of each region, what follows the star; otherwise NULL.
static const char *metric_of_each(const struct gate *gate)
{
    return after(gate->metric, "by.region.*");
}

static struct measure measure_region(const struct report *report, const char *name,
                                     const char *metric)
{
    const struct part *part = report_find_part(report, BY_REGION, name, "");
    struct measure measure = {0};

    if (part)
        measure_counts(&measure, &part->counts, metric);
    return measure;
}

bool gate_applies(const struct gate *gate, const struct report *old, const struct report *new)
{
    struct measure was, is;

    if (!metric_of_each(gate))
        return measure_both(gate, old, new, &was, &is);
    ARRAY_FOR_EACH(part, new->by[BY_REGION].parts) {
        if (strcmp((*part)->name, OUTSIDE_ROW) != 0 &&
            measure_region(new, (*part)->name, metric_of_each(gate)).found)
            return true;
    }
    return false;
}

static char *describe(struct measure measure)
{
    if (measure.is_ratio)
        return xasprintf("%Lg", measure.value);
    return xstrdup(DIGIT_GROUPS((uint64_t)measure.value));
}

static bool is_within(const struct gate *gate, struct measure was, struct measure is)
{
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

// A region that only one report has may be a new benchmark, or one that has been taken out.
static bool each_region_passes(const struct gate *gate, const struct report *old,
                               const struct report *new)
{
    const char *metric = metric_of_each(gate);
    bool passes = true;

    ARRAY_FOR_EACH(part, new->by[BY_REGION].parts) {
        const char *name = (*part)->name;
        struct gate own = {intern_printf("by.region.%s.%s", name, metric), gate->percent};

        if (!report_find_part(old, BY_REGION, name, ""))
            message_note("--fail-above: the region %s is new, so it passes", name);
        else if (strcmp(name, OUTSIDE_ROW) != 0)
            passes &= is_within(&own, measure_region(old, name, metric),
                                measure_region(new, name, metric));
    }
    ARRAY_FOR_EACH(part, old->by[BY_REGION].parts) {
        if (!report_find_part(new, BY_REGION, (*part)->name, ""))
            message_warning("--fail-above: only the old report has the region %s, so it passes",
                            (*part)->name);
    }
    return passes;
}

bool gate_passes(const struct gate *gate, const struct report *old, const struct report *new)
{
    struct measure was, is;

    if (metric_of_each(gate))
        return each_region_passes(gate, old, new);
    measure_both(gate, old, new, &was, &is);
    if (was.rows > 1 || is.rows > 1)
        message_warning("--fail-above: %s names %zu rows, which are taken together", gate->metric,
                        was.rows > is.rows ? was.rows : is.rows);
    if (was.rows && !is.rows)
        message_warning("--fail-above: only the old report has %s, so it passes; the code may have "
                        "been renamed or inlined",
                        gate->metric);
    return is_within(gate, was, is);
}

static bool has_limit(const struct report *report)
{
    ARRAY_FOR_EACH(filter, report->filters) {
        if (strncmp(*filter, "--limit=", strlen("--limit=")) == 0 ||
            strncmp(*filter, "--window=", strlen("--window=")) == 0)
            return true;
    }
    return false;
}

// A signal such as SIGTERM may be how the program is meant to end, and so may --at-limit=kill.
static bool has_crashed(const struct report *report)
{
    static const int faults[] = {SIGABRT, SIGBUS,  SIGFPE,  SIGILL, SIGSEGV,
                                 SIGSYS,  SIGTRAP, SIGXCPU, SIGXFSZ};
    bool crashed = report->exit.number == SIGKILL && !has_limit(report);

    for (size_t i = 0; i < COUNT_OF(faults); i++)
        crashed |= report->exit.number == faults[i];
    return report->exit.how == KILLED && crashed;
}

bool gate_accepts_exit(const struct report *old, const struct report *new)
{
    if (exits_are_equal(old->exit, new->exit) && !has_crashed(new))
        return true;
    message_error("--fail-above: the new run %s, so its counts prove nothing (old: %s; new: %s)",
                  has_crashed(new) ? "crashed" : "did not end as the old one did",
                  text_of_exit(old->exit), text_of_exit(new->exit));
    return false;
}
