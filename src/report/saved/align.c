#include "report/saved/align.h"

#include <string.h>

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

static void drop_extras(struct saved_report *saved, const struct saved_report *other,
                        struct misfits *warned)
{
    report_keep_counters(&saved->report, &other->report.counters);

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
}

void warn_of_aslr(const struct saved_report *old, const struct saved_report *new)
{
    bool both = old->report.aslr && new->report.aslr;

    if (old->report.aslr || new->report.aslr)
        message_warning("address randomisation was on for %s%s%s, so a difference may be chance",
                        old->report.aslr ? old->path : new->path, both ? " and " : "",
                        both ? new->path : "");
}
