// What to tell the user when a run has not had all that the options asked for.
#pragma once

#include "analysis/pipeline.h"

// Warns; or gives an error and returns false if the regions or the window caught nothing.
bool selection_warn(const struct pipeline *pipeline);
