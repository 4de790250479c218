#include "report/path_set.h"

#include <string.h>

#include "util/hash.h"

static const char several[] = ""; // the owner of a tail that more than one path has

struct tail {
    const char *text;
    uint64_t hash;
};

static struct tail empty_tail(const char *path)
{
    return (struct tail){strchr(path, '\0'), HASH_START};
}

// False if it is the whole path already.
static bool lengthen(struct tail *tail, const char *path)
{
    if (tail->text == path)
        return false;
    do
        tail->hash = hash_mix(tail->hash, (unsigned char)*--tail->text);
    while (tail->text > path && tail->text[-1] != '/');
    return true;
}

void path_set_add(struct path_set *set, const char *path)
{
    if (!map_add_key(&set->members, (uintptr_t)path))
        return;
    ARRAY_PUSH(set->paths, path);
    for (struct tail tail = empty_tail(path); lengthen(&tail, path);)
        map_put(&set->owners, tail.hash,
                (void *)(map_get(&set->owners, tail.hash) ? several : path));
}

void path_set_finish(struct path_set *set)
{
    ARRAY_FINISH(set->paths);
    map_finish(&set->members);
    map_finish(&set->owners);
}

const char *path_set_shorten(const struct path_set *set, const char *path)
{
    for (struct tail tail = empty_tail(path); lengthen(&tail, path);) {
        if (map_get(&set->owners, tail.hash) == path)
            return tail.text;
    }
    return path;
}

const char *path_set_match(const struct path_set *set, const char *path,
                           const struct path_set *others)
{
    for (struct tail tail = empty_tail(path); lengthen(&tail, path);) {
        const char *other = map_get(&others->owners, tail.hash);

        if (other != several && map_get(&set->owners, tail.hash) == path)
            return other;
    }
    return NULL;
}

bool path_has_tail(const char *path, const char *tail)
{
    size_t length = strlen(path), tail_length = strlen(tail);

    if (tail_length > length || strcmp(path + length - tail_length, tail) != 0)
        return false;
    return tail_length == length || path[length - tail_length - 1] == '/';
}
