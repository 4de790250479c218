// A bare record stands for a path record, for a sink that needs none of its values: see
// `wants_bare_records` in sink.h. It is one word, the path's number with all bits inverted.
#pragma once

#include "path/path.h"

// The path of the record at `record`, which may be bare or whole; NULL if none lies before `end`.
static inline const struct path *path_of_either(const struct path_table *table,
                                                const uint64_t *record, const uint64_t *end)
{
    return record < end && ~*record < table->count ? table->items[~*record]
                                                   : path_of(table, record, end);
}

static inline const uint64_t *record_after(const struct path *path, const uint64_t *record)
{
    return record + (*record == path->number ? path->words : 1);
}
