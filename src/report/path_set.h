// File paths, told apart by their tails. The tails of a/b/c are c, b/c and a/b/c.
#pragma once

#include "util/array.h"
#include "util/map.h"

// Zeroed, it is empty. All paths come from intern(), so equal ones are the same pointer.
struct path_set {
    ARRAY(const char *) paths; // in the order in which they were added
    struct map members;
    struct map owners; // the member that has each tail, by the tail's hash
};

void path_set_add(struct path_set *set, const char *path);
void path_set_finish(struct path_set *set);

// The shortest tail of a member that no other member has, or else all of it.
const char *path_set_shorten(const struct path_set *set, const char *path);

// The member of `others` that shares a tail with `path`, a member of `set`, where no third path in
// either set has that tail; or NULL.
const char *path_set_match(const struct path_set *set, const char *path,
                           const struct path_set *others);

bool path_has_tail(const char *path, const char *tail);
