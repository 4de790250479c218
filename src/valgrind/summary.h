// The totals with which a process's log ends, laid out as the tool does.
#pragma once

#include "valgrind/costs.h"
#include "valgrind/log.h"

void summary_write(struct log *log, const struct costs *total);
