// Finding the same function, line or module in the reports of two builds.
#pragma once

#include "tables/report.h"

// Renames rows, so that those that stand for the same code have one name and module in both
// reports. Paths become the new report's. A function whose clones are not the same in both becomes
// one row, under its plain name. The same goes for the call trees. The reports must be aligned.
void pair_reports(struct report *old, struct report *new);
