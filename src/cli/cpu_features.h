// The CPU features by which libraries choose their code, and so change a program's counts.
#pragma once

#include "tables/report.h"

// Adds those that this machine has, under their names in /proc/cpuinfo.
void cpu_features_list(string_list *features);
