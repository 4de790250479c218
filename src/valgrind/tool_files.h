// The contents of the files that Callgrind and Cachegrind write.
#pragma once

#include "valgrind/cost_lines.h"
#include "valgrind/guest.h"

// What one dump has for one thread, or for all.
struct dumped_part {
    const struct guest_process *process;
    size_t thread;       // from 1; 0 for all
    const char *trigger; // why it was dumped
    bool is_appended;    // the file has a header already
    bool is_incomplete;
    cost_line_list lines;
    struct costs total;
    struct costs summary; // Callgrind's simulator knows of every block as it runs
};

void callgrind_part_write(FILE *out, const struct dumped_part *part);
void cachegrind_file_write(FILE *out, const struct dumped_part *part);
