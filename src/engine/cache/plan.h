// Choosing the path that a fragment covers.
#pragma once

#include "engine/cache/fragment.h"

struct plan {
    enum exit_kind ending; // EXIT_FINAL, EXIT_INDIRECT or EXIT_CALL
    bool flags_dead_at_end;
};

// Gives a new fragment, which has only its key, its legs and all that follows from them.
struct plan plan_path(struct cache *cache, struct fragment *fragment);
