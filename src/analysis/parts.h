// Which function, line, module, thread or process of a report a tally belongs to.
#pragma once

#include "analysis/places/namesakes.h"
#include "analysis/selection.h"
#include "tables/report.h"

// Remembers answers by pointer, so that a tally costs no search among names. Zeroed, it is ready.
struct part_finder {
    bool inlined; // inlined functions have rows of their own
    // Where the stretch in hand begins (window.h). Windows may overlap, so until the run is over
    // the parts of BY_WINDOW are stretches, which are not in the report.
    uint64_t stretch;
    struct map parts[BY_KEY_COUNT];
    struct map files; // a source file's name -> a map from line to part
    ARRAY(const struct xtrace_thread *) threads[BY_KEY_COUNT]; // one for each thread or process
    struct namesakes namesakes;
};

// Adds the part to the report if it is new.
struct part *part_finder_find(struct part_finder *finder, struct report *report, enum by_key key,
                              const struct xtrace_tally *tally);

// For after the run: names each thread's and process's last executable, and a process's arguments.
void part_finder_name_programs(const struct part_finder *finder);

// For after the run: gives the report a part for each window, which is the sum of its stretches.
// Unless `total` is NULL, each stretch is added to that once.
void part_finder_add_windows(const struct part_finder *finder, struct report *report,
                             const window_list *windows, struct counts *total);

void part_finder_finish(struct part_finder *finder);
