// Counting a program that is started or attached to.
#pragma once

#include "cli/options.h"
#include "path/inventory.h"

// Returns how xtrace is to end, as a wait status.
int run_and_report(struct options *options, struct inventory *inventory);
