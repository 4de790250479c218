// Which function, line, module, thread or process of a report a tally belongs to.
#pragma once

#include "analysis/places/namesakes.h"
#include "tables/report.h"

// Remembers answers by pointer, so that a tally costs no search among names. Zeroed, it is ready.
struct part_finder {
    bool inlined; // inlined functions have rows of their own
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

void part_finder_finish(struct part_finder *finder);
