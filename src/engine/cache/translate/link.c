#include "engine/cache/translate/link.h"

#include "engine/cache/translate/exit_stub.h"
#include "engine/cache/translate/fragment_code.h"
#include "engine/cache/translate/hot_path.h"
#include "engine/cache/translate/instrumentation.h"
#include "engine/cache/translate/lease.h"
#include "engine/cache/translate/lookup.h"
#include "engine/cache/translate/returns.h"

enum { HOT_ALIGNMENT = 16, MOST_AHEAD = 8, MOST_NEW_COUNT_SLOTS = 4 * FRAGMENT_MOST_INSTRS };

// A flush then costs no more translation than has gone to waste already.
static bool is_mostly_dead(const struct translator *translator)
{
    enum { FEW_DEAD_INSTRS = 1 << 16 };

    return translator->dead_instrs > FEW_DEAD_INSTRS + translator->live_instrs;
}

bool link_has_room(const struct translator *translator)
{
    return !translator->flushing && !is_mostly_dead(translator) &&
           arena_has_room(&translator->arena) &&
           count_slots_have_room(&translator->count_slots, MOST_NEW_COUNT_SLOTS);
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

static void connect(struct translator *translator, struct exit *exit, struct fragment *to,
                    uint32_t place)
{
    if (exit->site) {
        list_link(exit, to);
        x86_redirect(&translator->arena, exit->site, place);
    }
}

// A stub does what an exit has left undone as it jumps. Returns its size at most, or 0 for none.
static uint32_t prepare_stub(struct translator *translator, struct exit *exit)
{
    uint32_t most_bytes = exit_stub_prepare(translator, exit);
    bool is_done = (exit_has_left(exit) || !exit->instrumented) && !returns_plan_late_calls(exit);

    return is_done && exit->spilled == exit->kept ? 0 : most_bytes;
}

// It falls into whatever is written next.
static uint32_t write_stub(struct translator *translator, struct zone *out, struct exit *exit,
                           const struct fragment *to)
{
    struct emitter emitter = {.translator = translator, .out = out, .state.spilled = exit->spilled};
    uint32_t start = out->at;

    emit_state_past_jump(&emitter, exit);
    emit_spill(&emitter, exit->kept);
    if (!exit_has_left(exit))
        instrument_exit(&emitter, exit, (struct onward){to->flags_dead, to->used});
    returns_emit_late_calls(&emitter, exit);
    emit_restore(&emitter, ~exit->kept);
    return start;
}

static uint32_t join(struct translator *translator, struct exit *exit, struct fragment *to)
{
    exit->kept = lease_entry_registers(exit, to, exit->spilled);
    exit->onward = 0;

    uint32_t place = lease_entry_place(exit, to), most_bytes = prepare_stub(translator, exit);
    if (most_bytes) {
        struct zone *out = exit_is_hot(exit) ? &translator->arena.hot : &translator->arena.warm;

        zone_reserve(out, most_bytes);
        place = write_stub(translator, out, exit, to);
        exit->onward = x86_jump(out, X86_ALWAYS, lease_entry_place(exit, to));
    }
    connect(translator, exit, to, place);
    return place;
}

// Makes room for a planned fragment, with that many bytes in front.
static void reserve(struct translator *translator, const struct fragment *fragment,
                    const struct fragment_plan *plan, uint32_t front)
{
    uint32_t most_bytes = fragment_most_bytes(fragment, plan);

    zone_reserve(fragment_zone(translator, fragment), front + most_bytes);
    zone_reserve(&translator->arena.cold, most_bytes);
}

static struct fragment *prepare(struct translator *translator, uint64_t key, uint16_t spilled,
                                uint32_t front, struct fragment_plan *plan)
{
    struct fragment *fragment = pool_take(&translator->pool, sizeof *fragment);

    fragment->key = key;
    *plan = plan_path(translator, fragment);
    entry_choose(fragment, spilled);
    reserve(translator, fragment, plan, front);
    return fragment;
}

static void complete(struct translator *translator, struct fragment *fragment,
                     const struct fragment_plan *plan)
{
    fragment_emit(translator, fragment, plan);
    translator->client.translated(translator->client.user, fragment,
                                  fragment_zone(translator, fragment)->at);
    translator->live_instrs += fragment->instr_count;
    map_put(&translator->fragments, fragment->key, fragment);
    for (struct exit *exit = fragment->exits; exit && exit < fragment->exits + fragment->exit_count;
         exit++) {
        struct fragment *to = exit->site ? map_get(&translator->fragments, exit->target) : NULL;

        if (to)
            join(translator, exit, to);
    }
}

struct fragment *link_fragment(struct translator *translator, uint64_t key)
{
    struct fragment *fragment = map_get(&translator->fragments, key);
    struct fragment_plan plan;

    if (fragment && fragment->suspensions)
        link_drop(translator, fragment);
    if (!fragment || fragment->suspensions) {
        fragment = prepare(translator, key, LOOKUP_REGISTERS, 0, &plan);
        complete(translator, fragment, &plan);
    }
    return fragment;
}

uint32_t link_exit(struct translator *translator, struct exit *exit)
{
    if (exit->kind == EXIT_STALE)
        link_drop(translator, exit->from);

    struct fragment *to = map_get(&translator->fragments, exit->target);
    if (to)
        return join(translator, exit, to);

    // The first way into a fragment needs no jump of its own.
    struct fragment_plan plan;
    to = prepare(translator, exit->target, exit->spilled, exit_stub_prepare(translator, exit),
                 &plan);
    exit->kept = to->spilled;
    exit->onward = 0;

    uint32_t place = write_stub(translator, &translator->arena.warm, exit, to);
    complete(translator, to, &plan);
    connect(translator, exit, to, place);
    return place;
}

uint32_t link_lookup(struct translator *translator, uint64_t key)
{
    struct emitter emitter = {.translator = translator, .out = &translator->arena.warm};
    struct fragment *fragment = map_get(&translator->fragments, key);
    struct fragment_plan plan;

    if (fragment && fragment->lookup_stub)
        return fragment->entry;
    if (fragment) {
        emitter.out = fragment_zone(translator, fragment);
        zone_reserve(emitter.out, LOOKUP_STUB_MOST_BYTES);
        lookup_emit_stub(&emitter, fragment);
        x86_jump(emitter.out, X86_ALWAYS, fragment->entry);
    } else {
        fragment = prepare(translator, key, LOOKUP_REGISTERS, LOOKUP_STUB_MOST_BYTES, &plan);
        lookup_emit_stub(&emitter, fragment);
        complete(translator, fragment, &plan);
    }
    lookup_insert(translator, fragment);
    return fragment->entry;
}

void link_ahead(struct translator *translator, const struct fragment *fragment)
{
    const struct fragment *queue[MOST_AHEAD] = {fragment};

    for (size_t next = 0, count = 1; next < count; next++) {
        fragment = queue[next];
        for (unsigned i = 0; i < fragment->exit_count && count < MOST_AHEAD; i++) {
            struct exit *exit = &fragment->exits[i];

            if (exit->kind != EXIT_RETURN_STUB || exit->linked ||
                fragment->instrs[exit->done - 1].changeable || !link_has_room(translator))
                continue;

            bool is_new = !map_get(&translator->fragments, exit->target);
            link_exit(translator, exit);
            if (is_new)
                queue[count++] = map_get(&translator->fragments, exit->target);
        }
    }
}

static void cut(struct translator *translator, struct exit *exit)
{
    if (exit->linked)
        x86_redirect(&translator->arena, exit->site, exit->unlinked);
    exit->linked = false;
}

// Points the exits that lead to a first translation at its second. They begin with the same
// instructions, so code that has counted with the flags in mind stays right.
static void move_links(struct translator *translator, struct fragment *from, struct fragment *to)
{
    for (struct exit *exit = from->incoming, *next; exit; exit = next) {
        next = exit->next_incoming;
        exit->linked = false;
        if (exit->onward && from->spilled == to->spilled && !to->lease.number) {
            x86_redirect(&translator->arena, exit->onward, entry_place(to, exit->kept));
            list_link(exit, to);
        } else if (link_has_room(translator)) {
            join(translator, exit, to);
        } else {
            x86_redirect(&translator->arena, exit->site, exit->unlinked);
        }
    }
    from->incoming = NULL;
}

void link_promote(struct translator *translator, struct fragment *origin)
{
    struct fragment *fragment = pool_take(&translator->pool, sizeof *fragment);
    struct emitter emitter = {.translator = translator, .out = &translator->arena.hot};
    struct fragment_plan plan;

    origin->is_promoted = true;
    *fragment = (struct fragment){.origin = origin, .key = origin->key};
    if (!hot_path_plan(translator, fragment, &plan))
        return;
    entry_choose(fragment, origin->spilled);
    translator->hot_instrs += fragment->instr_count;
    reserve(translator, fragment, &plan, LOOKUP_STUB_MOST_BYTES);
    lookup_remove(translator, origin);
    if (origin->lookup_stub)
        lookup_emit_stub(&emitter, fragment);
    else
        emitter.out->at += -emitter.out->at % HOT_ALIGNMENT;
    complete(translator, fragment, &plan);
    if (fragment->lookup_stub)
        lookup_insert(translator, fragment);
    move_links(translator, origin, fragment);
}

void link_drop(struct translator *translator, struct fragment *fragment)
{
    if (fragment->dead || translator->flushing)
        return;
    fragment->dead = true;
    translator->live_instrs -= fragment->instr_count;
    translator->dead_instrs += fragment->instr_count;
    if (map_get(&translator->fragments, fragment->key) != fragment)
        return;
    map_remove(&translator->fragments, fragment->key);
    lookup_remove(translator, fragment);
    for (struct exit *exit = fragment->incoming; exit; exit = exit->next_incoming)
        cut(translator, exit);
}

// One whose plan came to nothing has no entry.
void link_suspend(struct translator *translator, struct fragment *fragment)
{
    if (fragment->entry && !fragment->dead && !fragment->suspensions++)
        fragment->first_byte = x86_plant_trap(&translator->arena, fragment->entry);
}

void link_resume(struct translator *translator, struct fragment *fragment)
{
    if (fragment->entry && !fragment->dead && !--fragment->suspensions)
        translator->arena.bytes[fragment->entry] = fragment->first_byte;
}

void link_cut_all(struct translator *translator)
{
    ARRAY_FOR_EACH(exit, translator->requests) {
        if (*exit)
            cut(translator, *exit);
    }
    lookup_clear(translator);
}
