// Which source file or module of an old report is which of a new one, though the two were built in
// different directories. No path gets two partners.
#pragma once

#include "report/path_set.h"

enum side { OLD, NEW, SIDES };

// Zeroed but for `sets`, it has no pairs.
struct path_pairs {
    const struct path_set *sets[SIDES];
    struct map partners[SIDES]; // by the path on that side
};

// Pairs equal paths; then paths that share a tail which no other has; then paths that have the same
// relative path under the two directories in which such a pair differs.
void path_pairs_find(struct path_pairs *pairs);

// Pairs an unpaired old path with an unpaired new one if they alone have the same key. `key_of`
// gives a string from intern(), or NULL for none.
void path_pairs_find_by_key(struct path_pairs *pairs,
                            const char *(*key_of)(const void *user, enum side, const char *path),
                            const void *user);

// An old path's partner, or else that path.
const char *path_pairs_renew(const struct path_pairs *pairs, const char *old);

void path_pairs_finish(struct path_pairs *pairs);
