#include "engine/cache/runtime/link.h"

#include "engine/cache/runtime/hot_path.h"
#include "engine/cache/translate/entry.h"
#include "engine/cache/translate/exit_stub.h"
#include "engine/cache/translate/lookup.h"
#include "engine/cache/translate/translate.h"

enum { HOT_ALIGNMENT = 16, MOST_AHEAD = 8, MOST_NEW_COUNT_SLOTS = 4 * FRAGMENT_MOST_INSTRS };

// A flush then costs no more translation than has gone to waste already.
static bool is_mostly_dead(const struct cache *cache)
{
    enum { FEW_DEAD_INSTRS = 1 << 16 };

    return cache->dead_instrs > FEW_DEAD_INSTRS + cache->live_instrs;
}

bool link_has_room(const struct cache *cache)
{
    return !cache->flushing && !is_mostly_dead(cache) && arena_has_room(&cache->arena) &&
           count_slots_have_room(&cache->count_slots, MOST_NEW_COUNT_SLOTS);
}

static void list_link(struct exit *exit, struct fragment *to)
{
    // Several threads may have asked for the same link.
    if (exit->linked)
        return;
    exit->next_incoming = to->incoming;
    to->incoming = exit;
    exit->linked = true;
}

static void connect(struct cache *cache, struct exit *exit, struct fragment *to, uint32_t place)
{
    if (exit->site) {
        list_link(exit, to);
        x86_redirect(&cache->arena, exit->site, place);
    }
}

// A stub does what an exit has left undone as it jumps. Returns its size at most, or 0 for none.
static uint32_t prepare_stub(struct cache *cache, struct exit *exit)
{
    uint32_t most_bytes = exit_stub_prepare(cache, exit);
    bool is_done = exit_has_left(exit) || !(exit->path || exit_counts_itself(exit));

    return is_done && exit->spilled == exit->kept ? 0 : most_bytes;
}

// It falls into whatever is written next.
static uint32_t write_stub(struct cache *cache, struct zone *out, struct exit *exit,
                           const struct fragment *to)
{
    struct emitter emitter = {.cache = cache, .out = out, .state.spilled = exit->spilled};
    uint32_t start = out->at;

    emit_state_past_jump(&emitter, exit);
    emit_spill(&emitter, exit->kept);
    if (!exit_has_left(exit))
        exit_stub_emit(&emitter, exit, to->flags_dead, to->used);
    emit_restore(&emitter, ~exit->kept);
    return start;
}

static uint32_t join(struct cache *cache, struct exit *exit, struct fragment *to)
{
    exit->kept = entry_registers(to, exit->spilled);
    exit->onward = 0;

    uint32_t place = entry_place(to, exit->kept), most_bytes = prepare_stub(cache, exit);
    if (most_bytes) {
        struct zone *out = exit_is_hot(exit) ? &cache->arena.hot : &cache->arena.warm;

        zone_reserve(out, most_bytes);
        place = write_stub(cache, out, exit, to);
        exit->onward = x86_jump(out, X86_ALWAYS, entry_place(to, exit->kept));
    }
    connect(cache, exit, to, place);
    return place;
}

// Makes room for a planned fragment, with that many bytes in front.
static void reserve(struct cache *cache, const struct fragment *fragment, uint32_t front)
{
    uint32_t most_bytes = translate_most_bytes(fragment);

    zone_reserve(translate_zone(cache, fragment), front + most_bytes);
    zone_reserve(&cache->arena.cold, most_bytes);
}

static struct fragment *prepare(struct cache *cache, uint64_t key, uint16_t spilled, uint32_t front,
                                struct fragment_plan *plan)
{
    struct fragment *fragment = pool_take(&cache->pool, sizeof *fragment);

    fragment->key = key;
    *plan = plan_path(cache, fragment);
    entry_choose(fragment, spilled);
    reserve(cache, fragment, front);
    return fragment;
}

static void complete(struct cache *cache, struct fragment *fragment,
                     const struct fragment_plan *plan)
{
    translate(cache, fragment, plan);
    cache->live_instrs += fragment->instr_count;
    map_put(&cache->fragments, fragment->key, fragment);
    for (struct exit *exit = fragment->exits; exit && exit < fragment->exits + fragment->exit_count;
         exit++) {
        struct fragment *to = exit->site ? map_get(&cache->fragments, exit->target) : NULL;

        if (to)
            join(cache, exit, to);
    }
}

struct fragment *link_fragment(struct cache *cache, uint64_t key)
{
    struct fragment *fragment = map_get(&cache->fragments, key);
    struct fragment_plan plan;

    if (!fragment) {
        fragment = prepare(cache, key, LOOKUP_REGISTERS, 0, &plan);
        complete(cache, fragment, &plan);
    }
    return fragment;
}

uint32_t link_exit(struct cache *cache, struct exit *exit)
{
    if (exit->kind == EXIT_STALE)
        link_drop(cache, exit->from);

    struct fragment *to = map_get(&cache->fragments, exit->target);
    if (to)
        return join(cache, exit, to);

    // The first way into a fragment needs no jump of its own.
    struct fragment_plan plan;
    to = prepare(cache, exit->target, exit->spilled, exit_stub_prepare(cache, exit), &plan);
    exit->kept = to->spilled;
    exit->onward = 0;

    uint32_t place = write_stub(cache, &cache->arena.warm, exit, to);
    complete(cache, to, &plan);
    connect(cache, exit, to, place);
    return place;
}

uint32_t link_lookup(struct cache *cache, uint64_t key)
{
    struct emitter emitter = {.cache = cache, .out = &cache->arena.warm};
    struct fragment *fragment = map_get(&cache->fragments, key);
    struct fragment_plan plan;

    if (fragment && fragment->lookup_stub)
        return fragment->entry;
    if (fragment) {
        emitter.out = translate_zone(cache, fragment);
        zone_reserve(emitter.out, LOOKUP_STUB_MOST_BYTES);
        lookup_emit_lookup_stub(&emitter, fragment);
        x86_jump(emitter.out, X86_ALWAYS, fragment->entry);
    } else {
        fragment = prepare(cache, key, LOOKUP_REGISTERS, LOOKUP_STUB_MOST_BYTES, &plan);
        lookup_emit_lookup_stub(&emitter, fragment);
        complete(cache, fragment, &plan);
    }
    lookup_insert(cache, fragment);
    return fragment->entry;
}

void link_ahead(struct cache *cache, const struct fragment *fragment)
{
    const struct fragment *queue[MOST_AHEAD] = {fragment};

    for (size_t next = 0, count = 1; next < count; next++) {
        fragment = queue[next];
        for (unsigned i = 0; i < fragment->exit_count && count < MOST_AHEAD; i++) {
            struct exit *exit = &fragment->exits[i];

            if (exit->kind != EXIT_RETURN_STUB || exit->linked ||
                fragment->instrs[exit->done - 1].changeable || !link_has_room(cache))
                continue;

            bool is_new = !map_get(&cache->fragments, exit->target);
            link_exit(cache, exit);
            if (is_new)
                queue[count++] = map_get(&cache->fragments, exit->target);
        }
    }
}

static void cut(struct cache *cache, struct exit *exit)
{
    if (exit->linked)
        x86_redirect(&cache->arena, exit->site, exit->unlinked);
    exit->linked = false;
}

// Points the exits that lead to a first translation at its second. They begin with the same
// instructions, so code that has counted with the flags in mind stays right.
static void move_links(struct cache *cache, struct fragment *from, struct fragment *to)
{
    for (struct exit *exit = from->incoming, *next; exit; exit = next) {
        next = exit->next_incoming;
        exit->linked = false;
        if (exit->onward && from->spilled == to->spilled) {
            x86_redirect(&cache->arena, exit->onward, entry_place(to, exit->kept));
            list_link(exit, to);
        } else if (link_has_room(cache)) {
            join(cache, exit, to);
        } else {
            x86_redirect(&cache->arena, exit->site, exit->unlinked);
        }
    }
    from->incoming = NULL;
}

void link_promote(struct cache *cache, struct fragment *origin)
{
    struct fragment *fragment = pool_take(&cache->pool, sizeof *fragment);
    struct emitter emitter = {.cache = cache, .out = &cache->arena.hot};
    struct fragment_plan plan;

    origin->is_promoted = true;
    *fragment = (struct fragment){.origin = origin, .key = origin->key};
    if (!hot_path_plan(cache, fragment, &plan))
        return;
    entry_choose(fragment, origin->spilled);
    cache->profile.hot_instrs += fragment->instr_count;
    reserve(cache, fragment, LOOKUP_STUB_MOST_BYTES);
    lookup_remove(cache, origin);
    if (origin->lookup_stub)
        lookup_emit_lookup_stub(&emitter, fragment);
    else
        emitter.out->at += -emitter.out->at % HOT_ALIGNMENT;
    complete(cache, fragment, &plan);
    if (fragment->lookup_stub)
        lookup_insert(cache, fragment);
    move_links(cache, origin, fragment);
}

void link_drop(struct cache *cache, struct fragment *fragment)
{
    if (fragment->dead || cache->flushing)
        return;
    fragment->dead = true;
    cache->live_instrs -= fragment->instr_count;
    cache->dead_instrs += fragment->instr_count;
    if (map_get(&cache->fragments, fragment->key) != fragment)
        return;
    map_remove(&cache->fragments, fragment->key);
    lookup_remove(cache, fragment);
    for (struct exit *exit = fragment->incoming; exit; exit = exit->next_incoming)
        cut(cache, exit);
}

void link_cut_all(struct cache *cache)
{
    ARRAY_FOR_EACH(exit, cache->requests) {
        if (*exit)
            cut(cache, *exit);
    }
    lookup_clear(cache);
}
