// Watching the count slots of running threads, to translate anew what runs often.
#pragma once

#include "engine/cache/runtime/cache_state.h"

// Does a few microseconds of that, if any is due. Returns the time at which more is.
uint64_t profile_work(struct cache *cache, uint64_t now);

void profile_finish(struct profile *profile);
