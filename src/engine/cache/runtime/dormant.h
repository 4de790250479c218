// The pages that a cache has from an earlier process (spares.h). Their translations may run only
// once this process has the same code at the same address. A page at which it has no code yet is
// *dormant*: usually it is a library's, which the loader is about to map.
#pragma once

#include <stdint.h>

#include "util/array.h"

struct cache;

// Zeroed, there are none.
typedef ARRAY(struct page *) dormant_pages;

// For a cache that has just come to another address space. Keeps each page that is the same there,
// drops each that differs, and makes the rest dormant.
void dormant_sort_out(struct cache *cache);
// After a change of mappings: wakes or drops the dormant pages in the range that now have code.
void dormant_review(struct cache *cache, uint64_t start, uint64_t end);
// Drops all that are left.
void dormant_finish(struct cache *cache);
