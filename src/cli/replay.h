// --replay, and --diff of two recordings. Both return xtrace's exit status.
#pragma once

#include "cli/options.h"

int replay_and_report(struct options *options);
int diff_recordings(struct options *options);
