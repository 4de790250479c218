#include "report/saved/pair_paths.h"

#include <string.h>

#include "tables/intern.h"

static bool is_single(const struct path_pairs *pairs, enum side side, const char *path)
{
    return path && map_get(&pairs->sets[side]->members, (uintptr_t)path) &&
           !map_get(&pairs->partners[side], (uintptr_t)path);
}

// Does nothing, and returns false, unless both are members and single.
static bool join(struct path_pairs *pairs, const char *old, const char *new)
{
    if (!is_single(pairs, OLD, old) || !is_single(pairs, NEW, new))
        return false;
    map_put(&pairs->partners[OLD], (uintptr_t)old, (void *)new);
    map_put(&pairs->partners[NEW], (uintptr_t) new, (void *)old);
    return true;
}

// The beginnings in which two paths differ.
struct roots {
    const char *old, *new;
};

static struct roots roots_of(const char *old, const char *new)
{
    int old_length = (int)strlen(old), new_length = (int)strlen(new);

    while (old_length && new_length && old[old_length - 1] == new[new_length - 1])
        old_length--, new_length--;
    return (struct roots){intern_printf("%.*s", old_length, old),
                          intern_printf("%.*s", new_length, new)};
}

static void join_under(struct path_pairs *pairs, struct roots roots)
{
    size_t length = strlen(roots.old);

    ARRAY_FOR_EACH(old, pairs->sets[OLD]->paths) {
        if (strncmp(*old, roots.old, length) == 0 && is_single(pairs, OLD, *old))
            join(pairs, *old, intern_printf("%s%s", roots.new, *old + length));
    }
}

void path_pairs_find(struct path_pairs *pairs)
{
    const struct path_set *olds = pairs->sets[OLD];
    ARRAY(struct roots) found = {0};
    struct map old_roots = {0};

    join_under(pairs, (struct roots){"", ""});
    ARRAY_FOR_EACH(old, olds->paths) {
        const char *new = path_set_match(olds, *old, pairs->sets[NEW]);

        if (!join(pairs, *old, new))
            continue;

        struct roots roots = roots_of(*old, new);
        if (map_add_key(&old_roots, (uintptr_t)roots.old))
            ARRAY_PUSH(found, roots);
    }
    ARRAY_FOR_EACH(roots, found)
        join_under(pairs, *roots);
    ARRAY_FINISH(found);
    map_finish(&old_roots);
}

// The single paths that have one key.
struct candidates {
    size_t count[SIDES];
    const char *last[SIDES];
};

void path_pairs_find_by_key(struct path_pairs *pairs,
                            const char *(*key_of)(const void *user, enum side, const char *path),
                            const void *user)
{
    struct map by_key = {0};

    for (enum side side = OLD; side < SIDES; side++) {
        ARRAY_FOR_EACH(path, pairs->sets[side]->paths) {
            const char *key = is_single(pairs, side, *path) ? key_of(user, side, *path) : NULL;

            if (!key)
                continue;

            struct candidates *candidates = map_get(&by_key, (uintptr_t)key);
            if (!candidates) {
                candidates = xcalloc(1, sizeof *candidates);
                map_put(&by_key, (uintptr_t)key, candidates);
            }
            candidates->count[side]++;
            candidates->last[side] = *path;
        }
    }
    MAP_FOR_EACH(entry, &by_key) {
        const struct candidates *candidates = entry->value;

        if (candidates->count[OLD] == 1 && candidates->count[NEW] == 1)
            join(pairs, candidates->last[OLD], candidates->last[NEW]);
    }
    map_finish_and_free(&by_key);
}

const char *path_pairs_renew(const struct path_pairs *pairs, const char *old)
{
    const char *new = map_get(&pairs->partners[OLD], (uintptr_t)old);

    return new ? new : old;
}

void path_pairs_finish(struct path_pairs *pairs)
{
    map_finish(&pairs->partners[OLD]);
    map_finish(&pairs->partners[NEW]);
}
