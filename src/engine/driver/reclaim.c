#include "engine/driver/reclaim.h"

#include "engine/cache/runtime/cache.h"
#include "engine/cache/runtime/serve.h"

static void mark(struct code *code)
{
    if (code)
        code->is_in_use = true;
}

void reclaim_if_due(const struct run *run)
{
    struct map caches = {0};

    if (!run->sink->retire || !code_wants_collection(run->codes))
        return;
    MAP_FOR_EACH(entry, &run->threads) {
        const struct thread *thread = entry->value;
        const struct space *space = thread->process->space;

        mark(thread->stepping);
        mark(thread->call.code);
        if (space && space->cache && map_add_key(&caches, (uintptr_t)space->cache))
            cache_mark_code(space->cache);
    }
    map_finish(&caches);
    ARRAY_FOR_EACH(spare, run->server->spares)
        cache_mark_code(*spare);
    code_collect(run->codes, run->sink->retire, run->sink->user);
}
