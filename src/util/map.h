// A hash table from 64-bit keys to pointers, for the paths that run once per instruction.
// A zeroed map is empty. It does not own its values, which are never NULL.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_entry {
    uint64_t key;
    void *value;
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

// NULL if the key is absent.
void *map_get(const struct map *map, uint64_t key);
// Starts to fetch what a search for the key will read.
void map_prefetch(const struct map *map, uint64_t key);
// Adds the key, or replaces its value.
void map_put(struct map *map, uint64_t key, void *value);
void map_remove(struct map *map, uint64_t key);
// For a map that serves as a set. Returns whether the key is new to it.
bool map_add_key(struct map *map, uint64_t key);
// Leaves the map empty and ready for use.
void map_finish(struct map *map);
// The same, and frees each value.
void map_finish_and_free(struct map *map);

// The first entry in use after `previous` (NULL to begin), or NULL at the end.
struct map_entry *map_next(const struct map *map, struct map_entry *previous);

// Visits the entries in no particular order. The body must not add or remove keys.
#define MAP_FOR_EACH(entry, map) \
    for (struct map_entry * (entry) = map_next(map, NULL); entry; (entry) = map_next(map, entry))

// For a map whose keys are hashes: a value whose hash is taken goes under the next free key up.
// Sets `value` to each that may have the hash in `key`, and moves `key` along with it. A loop that
// runs out leaves `value` NULL, and `key` where a new value belongs. Remove nothing from such a
// map.
#define MAP_FOR_EACH_CANDIDATE(value, map, key) for (; ((value) = map_get(map, key)); (key)++)
