// The caches of processes that have ended. Addresses are the same from run to run, so the next
// process of the same program takes one over and finds most of its code translated.
#pragma once

#include "engine/task/task.h"

// Who may have a cache. A program can write to its contexts, so they stay with one user.
struct cache_owner {
    const char *program; // NULL if the cache is not to be passed on
    uid_t user;
};

// Zeroed, there are none. The latest comes last.
typedef ARRAY(struct cache *) spare_caches;

struct cache_owner spares_owner_of(const struct thread *thread);
// For the last thread of an address space, while it is still there to be examined. Says that the
// cache may be kept, if nothing speaks against that.
void spares_approve(struct cache *cache, const struct thread *thread);
// Takes over a cache whose threads are all retired. Destroys it if it has not been approved, and
// destroys the oldest spares if they are too many, or too large for our limit on addresses.
void spares_add(spare_caches *spares, struct cache *cache);
// Moves a cache of that owner into the address space of a settled thread. NULL if there is none.
struct cache *spares_take(spare_caches *spares, struct cache_owner owner, struct thread *thread);
// Destroys them all.
void spares_finish(spare_caches *spares);
