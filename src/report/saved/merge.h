// Summing reports.
#pragma once

#include "tables/report.h"

// The two must be aligned. The sum keeps its command, and the first exit that is not a success.
// The parts of `report` lose their counts, to make room for the sum's.
// False if a count has grown past what JSON's readers can hold.
bool merge_reports(struct report *sum, struct report *report);
