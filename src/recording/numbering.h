// The numbers that a recording gives to objects: from 0, in the order of their definition.
#pragma once

#include <stdbool.h>

#include "util/map.h"

// Sets the object's number. Returns true if it is new, and so has yet to be defined.
static inline bool number_object(struct map *numbers, const void *object, uint64_t *number)
{
    uintptr_t known = (uintptr_t)map_get(numbers, (uintptr_t)object);

    *number = known ? known - 1 : numbers->count;
    if (!known)
        map_put(numbers, (uintptr_t)object, (void *)(*number + 1));
    return !known;
}
