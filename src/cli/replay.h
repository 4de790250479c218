// --replay.
#pragma once

#include "cli/analysis.h"

// Returns how xtrace is to end, as a wait status.
int replay_and_report(struct options *options, struct inventory *inventory);

// Opens the recording, and starts an analysis whose report describes the recorded run. Rounds are
// counted as they were then, unless --rep says otherwise. On failure, prints why and returns NULL.
// Either way, the caller finishes the analysis.
struct player *replay_begin(struct analysis *analysis, struct options *options,
                            struct inventory *inventory, const char *path);
