#include "report/saved/align.h"

#include <string.h>

#include "report/saved/call_sums.h"
#include "util/message.h"

static bool contains(const string_list *words, const char *sought)
{
    ARRAY_FOR_EACH(word, *words) {
        if (strcmp(*word, sought) == 0)
            return true;
    }
    return false;
}

// The words that only the first list has, which the caller frees.
static char *only_in(const string_list *words, const string_list *others)
{
    string_list only = {0};

    ARRAY_FOR_EACH(word, *words) {
        if (!contains(others, *word))
            ARRAY_PUSH(only, *word);
    }

    char *text = string_list_join(&only);
    ARRAY_FINISH(only);
    return text;
}

// Returns whether they differ.
static bool warn_of_difference(const char *what, const char *const paths[2],
                               const string_list *first, const string_list *second)
{
    char *only[] = {only_in(first, second), only_in(second, first)};
    bool differ = *only[0] || *only[1];

    if (*only[0] && *only[1])
        message_warning("the %s differ: only %s has %s, and only %s has %s", what, paths[0],
                        only[0], paths[1], only[1]);
    else if (differ)
        message_warning("the %s differ: only %s has %s", what, paths[!*only[0]], only[!*only[0]]);
    free(only[0]);
    free(only[1]);
    return differ;
}

// Returns whether the levels or the seeds differ.
static bool warn_of_conditions(const char *const paths[2], const struct conditions *first,
                               const struct conditions *second)
{
    bool seeds_differ = first->repeatable && first->seed != second->seed;

    if (first->level != second->level)
        message_warning("the --isa levels differ: %s has %s, and %s has %s", paths[0],
                        first->level ? first->level : "none", paths[1],
                        second->level ? second->level : "none");
    if (first->repeatable != second->repeatable)
        message_warning("only %s was run with --repeatable and a seed", paths[second->repeatable]);
    else if (seeds_differ)
        message_warning("the --repeatable seeds differ: %s has %lu, and %s has %lu", paths[0],
                        first->seed, paths[1], second->seed);
    return first->level != second->level || first->repeatable != second->repeatable || seeds_differ;
}

static void warn_of_extras(const struct saved_report *saved, const struct saved_report *other,
                           struct misfits *warned)
{
    ARRAY_FOR_EACH(counter, saved->report.counters) {
        if (counter_list_has(&other->report.counters, *counter) ||
            counter_list_has(&warned->counters, *counter))
            continue;
        message_warning("%s is left out, since %s %s", (*counter)->name, other->path,
                        counts_sheet(&other->report.total, (*counter)->name)
                            ? "has other tables for it"
                            : "does not have it");
        ARRAY_PUSH(warned->counters, *counter);
    }
}

static bool is_in_counts(const void *counts, const char *metric)
{
    uint64_t value;

    return counts_find(counts, metric, &value);
}

void drop_stray_columns(struct report *report)
{
    calls_keep_columns(&report->calls, is_in_counts, &report->total);
}

static bool is_in_tree(const void *tree, const char *metric)
{
    return calls_find_column(tree, metric);
}

static void drop_extra_calls(struct report *report, const struct saved_report *other,
                             struct misfits *warned)
{
    const struct call_tree *others = &other->report.calls;

    if (report->calls.present && !others->present) {
        if (!warned->calls)
            message_warning("--calls is left out, since %s does not have it", other->path);
        warned->calls = true;
        call_tree_finish(&report->calls);
    }
    drop_stray_columns(report);

    size_t columns = report->calls.columns.count;
    calls_keep_columns(&report->calls, is_in_tree, others);
    if (report->calls.columns.count < columns && !warned->call_columns) {
        message_warning("some columns of --calls are left out, since %s does not have them",
                        other->path);
        warned->call_columns = true;
    }
}

static void drop_extras(struct saved_report *saved, const struct saved_report *other,
                        struct misfits *warned)
{
    report_keep_counters(&saved->report, &other->report.counters);
    drop_extra_calls(&saved->report, other, warned);

    for (int key = 0; key < BY_KEY_COUNT; key++) {
        if (!saved->report.by[key].present || other->report.by[key].present)
            continue;
        if (!warned->by[key])
            message_warning("--by=%s is left out, since %s does not have it", by_key_names[key],
                            other->path);
        warned->by[key] = true;
        report_drop_breakdown(&saved->report, key);
    }
}

void align_reports(struct saved_report *first, struct saved_report *second, struct misfits *warned)
{
    const char *const paths[] = {first->path, second->path};

    warned->conditions = warned->conditions || warn_of_conditions(paths, &first->report.conditions,
                                                                  &second->report.conditions);
    warned->cpu_features = warned->cpu_features ||
                           warn_of_difference("CPU features", paths, &first->report.cpu_features,
                                              &second->report.cpu_features);
    warned->filters =
        warned->filters ||
        warn_of_difference("filters", paths, &first->report.filters, &second->report.filters);
    warn_of_extras(first, second, warned);
    warn_of_extras(second, first, warned);
    drop_extras(first, second, warned);
    drop_extras(second, first, warned);
    // Otherwise one recursion would have other stacks in the two.
    if (first->report.calls.is_folded || second->report.calls.is_folded) {
        calls_fold_recursion(&first->report.calls);
        calls_fold_recursion(&second->report.calls);
    }
}

static void warn_of_unfixed(const struct saved_report *saved)
{
    const struct conditions *conditions = &saved->report.conditions;

    if (conditions->unfixed.count)
        message_warning(
            "--repeatable could not fix everything in %s (%s%s), so a difference may be chance",
            saved->path, conditions->unfixed.items[0],
            conditions->unfixed.count > 1 ? ", and more" : "");
}

void warn_of_aslr(const struct saved_report *old, const struct saved_report *new)
{
    bool both = old->report.aslr && new->report.aslr;

    if (old->report.aslr || new->report.aslr)
        message_warning("address randomisation was on for %s%s%s, so a difference may be chance",
                        old->report.aslr ? old->path : new->path, both ? " and " : "",
                        both ? new->path : "");
    warn_of_unfixed(old);
    warn_of_unfixed(new);
}
