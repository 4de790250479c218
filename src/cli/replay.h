// --replay, and --diff of two recordings.
#pragma once

#include "cli/options.h"
#include "path/inventory.h"

// Returns how xtrace is to end, as a wait status.
int replay_and_report(struct options *options, struct inventory *inventory);

// Returns xtrace's exit status.
int diff_recordings(struct options *options, struct inventory *inventory);
