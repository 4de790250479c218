// Choosing the path that a fragment covers.
#pragma once

#include "engine/cache/state.h"

struct plan {
    enum exit_kind ending; // EXIT_FINAL, EXIT_INDIRECT or EXIT_SYSCALL
    bool flags_dead_at_end;
    bool ending_is_metered;
};

// Gives a new fragment, which has only its key, its legs and all that follows from them.
struct plan plan_path(struct cache *cache, struct fragment *fragment);

// For other planners: how long a path may be, and the rest of the work once it is chosen.
unsigned plan_most_legs(const struct cache *cache);
struct plan plan_finish(struct cache *cache, struct fragment *fragment, const struct leg *legs,
                        enum exit_kind ending);
