// What to tell the user when a run has not had all that the options asked for.
#pragma once

#include "stream/follow.h"

// Warns; or gives an error and returns false if the regions or the window caught nothing.
bool verdict_give(const struct pipeline *pipeline);
