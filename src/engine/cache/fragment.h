// A fragment is the translation of one path through the program's code: one way in, many exits.
// An instruction's count is the sum of the exits that lie after it.
#pragma once

#include "engine/cache/counters.h"
#include "engine/code.h"
#include "route/route.h"

// A fragment's key is the address at which it begins, perhaps with this in its top bits: the
// system call there has been made already, and has only to be counted.
#define KEY_PAST_SYSCALL (UINT64_C(0xca11) << 48)

static inline bool key_is_past_syscall(uint64_t key)
{
    return key >> 48 == KEY_PAST_SYSCALL >> 48;
}

static inline uint64_t key_address(uint64_t key)
{
    return key_is_past_syscall(key) ? key - KEY_PAST_SYSCALL : key;
}

enum { MOST_LEGS = ROUTE_MOST_LEGS, MOST_EXITS = 3 * MOST_LEGS + 1 };

// One instruction on the path.
struct leg {
    struct code *code;
    // Of its meter, its rounds or a gather's lanes; a string instruction's idle runs are in the
    // next.
    uint32_t counter;
    uint8_t exit_chance;  // the profile's chance that this branch goes the other way
    bool exit_is_metered; // that way has no counter of its own: see meter.h
    bool has_meter : 1;
    bool taken : 1;      // the path takes this branch
    bool inlined : 1;    // a call whose return is on the path too, or that return
    bool changeable : 1; // its bytes have to be compared before it runs: see guard.h
    bool has_guard : 1, begins_stretch : 1;
};

enum { CERTAIN = UINT8_MAX };

static inline bool leg_is_often_left(const struct leg *leg)
{
    return leg->exit_chance >= CERTAIN / 64;
}

// See returns.h. The CPU knows that a call of the next instruction only fetches its address.
static inline bool leg_is_paired_call(const struct leg *leg)
{
    enum shape_kind kind = code_shape(leg->code)->kind;

    return !leg->inlined &&
           (kind == SHAPE_INDIRECT_CALL ||
            (kind == SHAPE_CALL && code_target(leg->code) != code_next(leg->code)));
}

static inline bool leg_is_paired_return(const struct leg *leg)
{
    const struct shape *shape = code_shape(leg->code);

    return !leg->inlined && shape->kind == SHAPE_RETURN && !shape->popped;
}

enum exit_kind {
    EXIT_SIDE,     // a conditional branch leaves the path
    EXIT_STALE,    // the code has changed since it was translated
    EXIT_FINAL,    // the path ends at a known address
    EXIT_INDIRECT, // an indirect branch ends the path, or has not led where it was expected to
    EXIT_LANDING,  // a return has come back to a call on the path; it counts nothing
    EXIT_SYSCALL,  // the path ends at a system call
};

struct exit {
    struct fragment *from;
    uint64_t target;           // for an indirect one, the profile's guess
    int64_t weight;            // how often the profile has seen it taken; in mid-scan, even below 0
    const struct route *route; // NULL if it records nothing
    struct exit *next_incoming; // linked to the same fragment
    uint32_t site;              // of the jump that links it, or 0
    uint32_t unlinked;          // where that jump goes until then
    uint32_t onward;            // the site of the jump that ends its stub, or 0
    uint32_t counter;           // a side exit with no meter gets one when it is linked
    uint16_t borrowed, kept;    // registers: as it is taken, and as it reaches its target
    uint8_t votes;              // for the guess
    uint8_t kind;               // enum exit_kind
    uint8_t done;               // legs before it
    bool taken;                 // whether the last of those was a branch that was taken
    bool linked;
    bool is_metered; // its counter is a meter's
};

struct heat {
    uint64_t runs;
    uint8_t scans, scan; // in how many scans it has run, and the last of them
    bool is_listed;
};

struct fragment {
    struct fragment *origin; // the first translation, if this is the second
    struct heat heat;
    uint64_t key;
    uint64_t end; // the address at which the path goes on after its legs, where that is known
    struct leg *legs;
    struct exit *exits; // in order of `done`
    struct exit *incoming;
    const struct route *route; // along all its legs, if any exit records
    uint32_t entry;
    uint32_t pad, pad_next, pad_switch; // its part of a lookup chain, or 0: see lookup.h
    uint16_t borrowed;                  // registers, at its entry: see entry.h
    uint16_t used;                      // the general registers of its legs
    uint16_t exit_count;
    uint8_t leg_count;
    uint8_t declined_for; // enum decline
    bool declined : 1;    // it has no legs, and stops for its instruction to be stepped
    bool flags_dead : 1;  // it replaces the flags before anything can see them
    bool is_promoted : 1; // it has had its chance of a second translation
    bool pad_overflows : 1;
    bool dead : 1;
};

// Whether all counting and recording is over by the time that its jump is taken.
static inline bool exit_has_left(const struct exit *exit)
{
    return exit->kind == EXIT_FINAL || exit->kind == EXIT_LANDING;
}

static inline bool exit_counts_itself(const struct exit *exit)
{
    return exit->counter != NO_COUNTER && !exit->is_metered;
}

static inline bool exit_is_hot(const struct exit *exit)
{
    return exit->from->origin && exit->kind != EXIT_STALE &&
           (exit->kind != EXIT_SIDE || leg_is_often_left(&exit->from->legs[exit->done - 1]));
}

// Whether the counter after that of an indirect branch's exit holds its last target, for the
// profile.
static inline bool leg_is_sampled(const struct fragment *fragment, const struct leg *branch)
{
    return !fragment->origin && code_shape(branch->code)->kind != SHAPE_RETURN;
}

static inline bool exit_is_sampled(const struct exit *exit)
{
    return exit->kind == EXIT_INDIRECT &&
           leg_is_sampled(exit->from, &exit->from->legs[exit->done - 1]);
}

// NULL if the counter is not an exit's.
static inline struct exit *fragment_exit_with(const struct fragment *fragment, uint32_t counter)
{
    for (unsigned i = 0; i < fragment->exit_count; i++) {
        if (fragment->exits[i].counter == counter)
            return &fragment->exits[i];
    }
    return NULL;
}

// The address of the program's next instruction when `done` legs have completed.
static inline uint64_t fragment_address(const struct fragment *fragment, unsigned done)
{
    return done < fragment->leg_count ? fragment->legs[done].code->insn.address : fragment->end;
}
