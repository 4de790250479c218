// The line that shows a long run's progress.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include <xtrace/insn.h>

// Starts the clock. False if stderr is no place for such a line.
// `job` is the process group that the shell knows us by.
bool progress_begin(pid_t job);

// The `progress` of a stream.
void progress_show(uint64_t instructions, const struct xtrace_insn *where);
