#include "engine/cache/plan.h"

#include <string.h>

#include "engine/cache/guard.h"
#include "engine/cache/meter.h"
#include "engine/cache/pages.h"
#include "engine/cache/record.h"
#include "engine/journal.h"

// The farther a path runs past conditional branches, the likelier that the rest never runs.
enum { MOST_BRANCHES = 3, LOOK_AHEAD = 6 };
// Recording makes a leg's code longer, above all a gather's, and a fragment has to fit in a chunk.
enum { MOST_RECORDED_LEGS = 40, MOST_RECORDED_LANES = 64 };

enum flags_fate { FLAGS_UNTOUCHED, FLAGS_DEAD, FLAGS_LIVE };

// A fault shows the flags to a handler, and changed code may turn out to read them.
static enum flags_fate fate_of_flags(const struct leg *leg)
{
    const struct shape *shape = leg->code ? code_shape(leg->code) : NULL;

    if (!shape || leg->changeable || shape->kind != SHAPE_PLAIN || shape->pinned ||
        shape->may_fault || shape->reads_flags)
        return FLAGS_LIVE;
    return shape->replaces_flags ? FLAGS_DEAD : FLAGS_UNTOUCHED;
}

static bool flags_dead_at(struct cache *cache, struct fragment *fragment, uint64_t address)
{
    for (int i = 0; i < LOOK_AHEAD; i++) {
        struct leg leg = pages_fetch(cache, fragment, address);

        if (fate_of_flags(&leg) != FLAGS_UNTOUCHED)
            return fate_of_flags(&leg) == FLAGS_DEAD;
        address = code_next(leg.code);
    }
    return false;
}

static void keep_legs(struct cache *cache, struct fragment *fragment, const struct leg *legs)
{
    enum flags_fate fate = FLAGS_UNTOUCHED;
    size_t size = fragment->leg_count * sizeof *legs;

    fragment->legs = memcpy(pool_take(&cache->pool, size), legs, size);
    for (unsigned i = 0; i < fragment->leg_count; i++) {
        fragment->used |= code_shape(legs[i].code)->used;
        if (fate == FLAGS_UNTOUCHED)
            fate = fate_of_flags(&legs[i]);
    }
    fragment->flags_dead = fate == FLAGS_DEAD;
}

static bool is_on_path(const struct leg *legs, unsigned count, uint64_t address)
{
    for (unsigned i = 0; i < count; i++) {
        if (legs[i].code->insn.address == address)
            return true;
    }
    return false;
}

// Whether the path should go on after a branch, at fragment->end.
static bool goes_on(const struct cache *cache, const struct fragment *fragment,
                    const struct leg *legs, unsigned branches)
{
    return branches < MOST_BRANCHES && !map_get(&cache->fragments, fragment->end) &&
           !is_on_path(legs, fragment->leg_count, fragment->end);
}

// Whether the leg must be stepped, and why.
static bool declines(const struct cache *cache, const struct leg *leg, enum decline *reason)
{
    const struct shape *shape = code_shape(leg->code);

    if (shape->pinned || (shape->kind == SHAPE_SYSCALL && leg->changeable))
        *reason = shape->uses_gs ? DECLINE_GS : DECLINE_INSTRUCTION;
    else if (journal_probes(cache->run, leg->code) & PROBE_FENCE)
        *reason = DECLINE_FENCE;
    else if (cache->run->sink->detail == DETAIL_ADDRESSES &&
             layout_needs_evaluation(code_record(leg->code)->op))
        *reason = DECLINE_ADDRESS;
    else
        return false;
    return true;
}

unsigned plan_most_legs(const struct cache *cache)
{
    return journal_is_kept(cache->run) ? MOST_RECORDED_LEGS : MOST_LEGS;
}

static enum exit_kind walk(struct cache *cache, struct fragment *fragment, struct leg *legs)
{
    unsigned most_legs = plan_most_legs(cache);

    for (unsigned branches = 0; fragment->leg_count < most_legs;) {
        struct leg leg = pages_fetch(cache, fragment, fragment->end);
        const struct shape *shape = leg.code ? code_shape(leg.code) : NULL;
        bool is_syscall = shape && shape->kind == SHAPE_SYSCALL;
        bool is_made = !fragment->leg_count && key_is_past_syscall(fragment->key);
        enum decline reason = DECLINE_INSTRUCTION;

        if (!shape || declines(cache, &leg, &reason) || (is_made && !is_syscall)) {
            fragment->declined = !fragment->leg_count;
            fragment->declined_for = reason;
            break;
        }
        if (is_syscall && !is_made)
            return EXIT_SYSCALL;

        bool is_indirect = shape_is_indirect(shape->kind);
        leg.taken = is_indirect || shape->kind == SHAPE_JUMP || shape->kind == SHAPE_CALL;
        legs[fragment->leg_count++] = leg;
        if (is_indirect)
            return EXIT_INDIRECT;
        fragment->end = leg.taken ? code_target(leg.code) : code_next(leg.code);
        branches += shape->kind == SHAPE_CONDITIONAL || shape->kind == SHAPE_LOOP;
        if ((leg.taken || shape->kind == SHAPE_CONDITIONAL) &&
            !goes_on(cache, fragment, legs, branches))
            break;
    }
    return EXIT_FINAL;
}

// Ends the path before the gather or scatter that has too many lanes for it, if there is one.
static bool cut_at_lanes(struct fragment *fragment, const struct leg *legs)
{
    for (unsigned i = 0, lanes = 0; i < fragment->leg_count; i++) {
        if (code_shape(legs[i].code)->kind == SHAPE_GATHER)
            lanes += code_record(legs[i].code)->op->memory->lanes;
        if (lanes > MOST_RECORDED_LANES) {
            fragment->leg_count = i;
            fragment->end = legs[i].code->insn.address;
            return true;
        }
    }
    return false;
}

struct plan plan_finish(struct cache *cache, struct fragment *fragment, const struct leg *legs,
                        enum exit_kind ending)
{
    struct plan plan = {.ending = ending};

    if (cache->run->sink->detail == DETAIL_ADDRESSES && cut_at_lanes(fragment, legs))
        plan.ending = EXIT_FINAL;
    keep_legs(cache, fragment, legs);
    guard_place(fragment);
    if (fragment->leg_count)
        fragment->route = record_route(cache, fragment, fragment->leg_count,
                                       legs[fragment->leg_count - 1].taken, false);
    plan.flags_dead_at_end = plan.ending == EXIT_FINAL && !fragment->declined &&
                             flags_dead_at(cache, fragment, fragment->end);
    if (cache_tallies(cache))
        meter_place(fragment, &plan);
    return plan;
}

struct plan plan_path(struct cache *cache, struct fragment *fragment)
{
    static struct leg legs[MOST_LEGS];

    pages_begin();
    fragment->end = key_address(fragment->key);
    return plan_finish(cache, fragment, legs, walk(cache, fragment, legs));
}
