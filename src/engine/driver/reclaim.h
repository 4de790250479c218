// Gives back the memory of instructions that the program has replaced, so that a JIT compiler can
// run for ever. That is possible only for a sink that keeps no records.
#pragma once

#include "engine/task/task.h"

// For between two stops, when only threads and caches hold pointers to instructions.
void reclaim_if_due(const struct run *run);
