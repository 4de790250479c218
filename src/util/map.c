#include "util/map.h"

#include <assert.h>
#include <stdlib.h>

#include "util/alloc.h"

static size_t home_of(const struct map *map, uint64_t key)
{
    // Fibonacci hashing: the top bits of the product depend on every bit of the key.
    return key * 0x9e3779b97f4a7c15U >> (64 - __builtin_ctzl(map->capacity));
}

// The key's entry, or the free one where it belongs.
static struct map_entry *probe(const struct map *map, uint64_t key)
{
    size_t at = home_of(map, key);

    while (map->entries[at].value && map->entries[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

static void grow(struct map *map)
{
    struct map old = *map;
    size_t capacity = old.capacity ? 2 * old.capacity : 16;

    map->entries = xcalloc(capacity, sizeof *map->entries);
    map->capacity = capacity;
    MAP_FOR_EACH(entry, &old)
        *probe(map, entry->key) = *entry;
    free(old.entries);
}

void *map_get(const struct map *map, uint64_t key)
{
    return map->count ? probe(map, key)->value : NULL;
}

void map_prefetch(const struct map *map, uint64_t key)
{
    if (map->count)
        __builtin_prefetch(&map->entries[home_of(map, key)]);
}

void map_put(struct map *map, uint64_t key, void *value)
{
    assert(value);
    if (3 * map->count >= 2 * map->capacity)
        grow(map);

    struct map_entry *entry = probe(map, key);
    map->count += !entry->value;
    *entry = (struct map_entry){key, value};
}

bool map_add_key(struct map *map, uint64_t key)
{
    if (map_get(map, key))
        return false;
    map_put(map, key, map);
    return true;
}

void map_remove(struct map *map, uint64_t key)
{
    if (!map_get(map, key))
        return;

    // Later entries of the same run move into the hole, unless that would put them before home.
    size_t mask = map->capacity - 1, hole = probe(map, key) - map->entries;
    for (size_t at = (hole + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
        if (((at - home_of(map, map->entries[at].key)) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].value = NULL;
    map->count--;
}

void map_finish(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}

void map_finish_and_free(struct map *map)
{
    MAP_FOR_EACH(entry, map)
        free(entry->value);
    map_finish(map);
}

struct map_entry *map_next(const struct map *map, struct map_entry *previous)
{
    for (size_t at = previous ? previous - map->entries + 1 : 0; at < map->capacity; at++) {
        if (map->entries[at].value)
            return &map->entries[at];
    }
    return NULL;
}
