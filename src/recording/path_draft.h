// A path while it is put together, with room for its arrays.
#pragma once

#include "path/path_layout.h"
#include "recording/xtr_format.h"

struct path_draft {
    struct path path;
    struct path_instr instrs[MOST_INSTRS];
    struct path_access accesses[MOST_INSTRS * MOST_ACCESSES];
    struct source sources[MOST_WORDS];
    struct path_value values[MOST_INSTRS * INSTR_MOST_VALUES];
};

static inline struct path *path_draft_begin(struct path_draft *draft)
{
    draft->path = (struct path){.instrs = draft->instrs,
                                .accesses = draft->accesses,
                                .sources = draft->sources,
                                .values = draft->values};
    return &draft->path;
}

static inline const struct path *path_draft_adopt(struct path_draft *draft,
                                                  struct path_table *paths)
{
    struct path *path = &draft->path;

    for (unsigned i = 0; i < path->instr_count; i++)
        path->is_probed |= draft->instrs[i].probes != 0;
    for (unsigned i = 1; i < path->words; i++)
        path->is_timed |= source_is_time(draft->sources[i].kind);
    return path_adopt(paths, path);
}
