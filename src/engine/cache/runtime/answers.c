#include "engine/cache/runtime/answers.h"

#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/runtime/call_sources.h"
#include "engine/cache/runtime/clearance.h"
#include "engine/cache/runtime/serve.h"
#include "engine/cache/translate/link.h"

// Where each miss costs a stop, a guess that is right half of the time pays.
static uint32_t translate_for(struct cache *cache, const struct context_memory *memory)
{
    struct translator *translator = &cache->translator;
    struct exit *exit = translator_requested_exit(translator, memory->request);
    uint64_t key = exit ? exit->target : memory->target;
    size_t before = translator->live_instrs;
    uint32_t place = exit ? link_exit(translator, exit) : link_lookup(translator, key);

    if (translator->live_instrs > before && !cache->run->server->is_polling)
        link_ahead(translator, map_get(&translator->fragments, key));
    return place;
}

uint64_t answer_for(struct thread_context *context)
{
    struct cache *cache = context->cache;
    const struct routines *routines = &cache->translator.routines;

    if (context->memory->request == REQUEST_ROOM) // any address will do
        return cache->translator.arena.address;
    if (context->memory->request == REQUEST_SYSCALL)
        return cache->translator.arena.address +
               (clearance_give(context) ? routines->call_cleared : routines->call_refused);
    if (!link_has_room(&cache->translator) || gaps_need_stop(context) ||
        call_sources_need_stop(context))
        return 0;

    enum phase before = stats_switch(&cache->run->stats, PHASE_TRANSLATING);
    uint32_t place = translate_for(cache, context->memory);
    stats_switch(&cache->run->stats, before);
    cache->run->stats.requests++;
    return cache->translator.arena.address + place;
}
