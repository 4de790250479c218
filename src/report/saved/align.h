// Making two saved reports fit to be summed or compared.
#pragma once

#include "tables/report.h"

struct saved_report {
    const char *path;
    struct report report;
};

// What has been warned of, so that a thousand files do not bring a thousand warnings.
struct misfits {
    bool cpu_features, filters, conditions, calls, call_columns;
    counter_list counters;
    bool by[BY_KEY_COUNT];
};

// Drops the counters, breakdowns and call tree that only one of the two has. Warns of that, and of
// filters and CPU features that differ. `warned` starts zeroed; the caller finishes its array.
void align_reports(struct saved_report *first, struct saved_report *second, struct misfits *warned);

// Drops the call tree's columns of counters that the report does not have.
void drop_stray_columns(struct report *report);

// For two that are to be compared: warns of random addresses, and of what --repeatable left
// unfixed.
void warn_of_aslr(const struct saved_report *old, const struct saved_report *new);
