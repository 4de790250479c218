// --diff of recordings, with or without --all.
#pragma once

#include "cli/options.h"
#include "path/inventory.h"

// Returns xtrace's exit status.
int diff_recordings(struct options *options, struct inventory *inventory);
