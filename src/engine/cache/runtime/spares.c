#include "engine/cache/runtime/spares.h"

#include <string.h>
#include <sys/resource.h>

#include "engine/cache/runtime/arena_memory.h"
#include "engine/cache/runtime/cache.h"
#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/runtime/count_reader.h"
#include "target/procfs.h"

// An instruction takes about 100 bytes, so these are enough for a few compilers.
enum { MOST_SPARES = 24, MOST_SPARE_INSTRS = 3000000 };

// A process that we attached to, or that has a filter on addresses, gets translations of its own
// kind.
struct cache_owner spares_owner_of(const struct thread *thread)
{
    const struct process *process = thread->process;
    struct thread_status status;

    if (process->rseq_mode != RSEQ_REFUSED || filters_read_addresses(&process->filters) ||
        !procfs_shares_namespace(thread->tid, "ipc") || !procfs_status(thread->tid, &status))
        return (struct cache_owner){0};
    return (struct cache_owner){process->record->path, status.user};
}

static bool is_same_owner(struct cache_owner one, struct cache_owner other)
{
    return one.program && other.program && one.user == other.user &&
           !strcmp(one.program, other.program);
}

void spares_approve(struct cache *cache, const struct thread *thread)
{
    cache->may_be_kept = is_same_owner(cache->owner, spares_owner_of(thread));
}

static struct cache *remove_at(spare_caches *spares, size_t index)
{
    struct cache *cache = spares->items[index];

    ARRAY_SPLICE(*spares, index, 1, NULL, 0);
    return cache;
}

// Under `ulimit -v`, spares must leave us room for all else.
static rlim_t most_reserved_bytes(void)
{
    struct rlimit limit;

    getrlimit(RLIMIT_AS, &limit);
    return limit.rlim_cur / 4;
}

static bool are_too_many(const spare_caches *spares)
{
    size_t instrs = 0, reserved_bytes = 0;

    ARRAY_FOR_EACH(cache, *spares) {
        instrs += (*cache)->translator.live_instrs + (*cache)->translator.dead_instrs;
        reserved_bytes += (*cache)->reserved_bytes;
    }
    return spares->count > MOST_SPARES || (spares->count > 1 && instrs > MOST_SPARE_INSTRS) ||
           reserved_bytes > most_reserved_bytes();
}

void spares_add(spare_caches *spares, struct cache *cache)
{
    if (!cache->may_be_kept || !cache->contexts.all.count) {
        cache_destroy(cache);
        return;
    }
    cache->may_be_kept = false;
    cache->space = cache->pages.space = NULL;
    dormant_finish(cache);
    for (size_t i = 1; i < cache->contexts.all.count; i++)
        count_reader_tally_left(cache->contexts.all.items[i]);
    cache->profile.context_count = 0;
    context_pool_shrink(&cache->contexts);
    ARRAY_PUSH(*spares, cache);
    while (are_too_many(spares))
        cache_destroy(remove_at(spares, 0));
}

struct cache *spares_take(spare_caches *spares, struct cache_owner owner, struct thread *thread)
{
    size_t after = spares->count;

    while (after && !is_same_owner(spares->items[after - 1]->owner, owner))
        after--;
    if (!after)
        return NULL;

    struct cache *cache = remove_at(spares, after - 1);
    cache->space = cache->pages.space = thread->process->space;
    if (!arena_memory_attach_again(cache, thread)) {
        cache_destroy(cache);
        return NULL;
    }
    dormant_sort_out(cache);
    return cache;
}

void spares_finish(spare_caches *spares)
{
    while (spares->count)
        cache_destroy(remove_at(spares, spares->count - 1));
    ARRAY_FINISH(*spares);
}
