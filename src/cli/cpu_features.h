// The CPU features by which libraries choose their code, and so change a program's counts.
#pragma once

#include "decode/isa_level.h"
#include "tables/report.h"

// Adds those of a level, or those that this machine has, under their names in /proc/cpuinfo.
void cpu_features_list(string_list *features, enum isa_level level);
// Whether this machine can run all of a level. Prints why not.
bool cpu_features_reach(enum isa_level level);
