// The pages that code was translated from: their bytes, and the fragments that depend on them.
#pragma once

#include "engine/cache/runtime/cache_state.h"

// Begins a translation. Pages that can change are read anew for each.
void pages_begin(void);

// The instruction at an address, as an instruction of `fragment`, which depends on its pages from
// now on. The instruction's code is NULL if nothing can be fetched there.
struct fragment_instr pages_fetch(struct cache *cache, struct fragment *fragment, uint64_t address);

// For an instruction that another fragment has fetched.
void pages_depend(struct cache *cache, struct fragment *fragment, const struct code *code);

// The address of a page that was taken to be constant and is no longer as it was read, or 0.
uint64_t pages_find_changed(struct cache *cache);

// Forgets the pages in a range, and calls `drop`, unless NULL, for each dependent fragment.
// False if there were none.
bool pages_forget(struct cache *cache, uint64_t start, uint64_t end,
                  void (*drop)(struct cache *cache, struct fragment *fragment));
