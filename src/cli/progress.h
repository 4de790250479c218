// The line that shows a long run's progress.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include <xtrace/insn.h>

struct progress {
    pid_t job;
    uint64_t started;
    uint64_t shown; // the instruction count at the last progress_show
};

// Starts the clock. False if stderr is no place for such a line.
// `job` is the process group that the shell knows us by.
bool progress_begin(struct progress *progress, pid_t job);

// The `progress` of a stream, with a struct progress for `user`.
void progress_show(void *user, uint64_t instructions, const struct xtrace_insn *where);
