// A fragment is the translation of one path through the program's code: one way in, many exits.
// Only exits are counted. An instruction's count is the sum of the exits that lie after it.
#pragma once

#include "engine/cache/arena.h"
#include "engine/cache/lane.h"
#include "util/pool.h"

// A fragment's key is the address at which it begins, perhaps with this in its top bits: the
// system call there has been made already, and has only to be counted.
#define KEY_AFTER_CALL (UINT64_C(0xca11) << 48)

static inline bool key_is_after_call(uint64_t key)
{
    return key >> 48 == KEY_AFTER_CALL >> 48;
}

static inline uint64_t key_address(uint64_t key)
{
    return key_is_after_call(key) ? key - KEY_AFTER_CALL : key;
}

enum { MOST_LEGS = ROUTE_MOST_LEGS, NO_COUNTER = 0, COUNTER_BLOCK = 512 };

// One instruction on the path.
struct leg {
    struct code *code;
    uint32_t counter; // of its rounds or lanes; a string instruction's idle runs are in the next
    bool taken;       // the path takes this branch
    bool often_left;  // the profile has seen this branch go the other way
    bool changeable;  // its bytes are checked each time, before it runs
};

enum exit_kind {
    EXIT_SIDE,     // a conditional branch leaves the path; it gets a counter when it is linked
    EXIT_STALE,    // the code has changed since it was translated
    EXIT_FINAL,    // the path ends at a known address
    EXIT_INDIRECT, // a lookup: at the path's end, or where a branch did not lead where it was
                   // expected to
    EXIT_CALL,     // the path ends at a system call
};

struct exit {
    struct fragment *from;
    uint64_t target;            // for an indirect one, the profile's guess
    uint64_t weight;            // how often the profile has seen it taken
    const struct route *route;  // NULL if it records nothing
    struct exit *next_incoming; // linked to the same fragment
    uint32_t site;              // of the jump that links it, or 0
    uint32_t onward;            // the site of the jump that follows a side exit's count, or 0
    uint32_t unlinked;          // where that jump goes until then
    uint32_t counter;
    uint16_t borrowed; // registers, as it is taken
    uint8_t votes;     // for the guess
    uint8_t kind;      // enum exit_kind
    uint8_t done;      // legs before it
    bool taken;        // whether the last of those was a branch that was taken
    bool linked;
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
    uint16_t used;                      // the general registers of its legs
    uint16_t exit_count;
    uint8_t leg_count;
    uint8_t declined_for; // enum decline
    bool declined : 1;    // it has no legs, and stops for its instruction to be stepped
    bool flags_dead : 1;  // it replaces the flags before anything can see them
    bool is_promoted : 1; // it has had its chance of a second translation
    bool dead : 1;
};

struct routines {
    uint32_t request; // with the number of an exit in the lane
    uint32_t call;    // with its address in the lane, and rcx saved
};

struct profile {
    struct lane *lanes[4]; // the ones that this scan reads
    unsigned lane_count;
    ARRAY(uint64_t) seen; // by counter
    ARRAY(struct fragment *) hot;
    uint32_t next_counter, changes;
    uint8_t scan;
    bool is_warming;
    uint32_t hot_legs; // of all second translations
    uint64_t pause, due;
};

struct cache {
    const struct run *run;
    struct space *space;
    struct arena arena;
    struct lanes lanes;
    struct routines routines;
    bool flushing; // all links are cut, and we wait for the threads to come out

    // What a flush empties.
    struct pool pool;
    struct profile profile;
    struct map fragments;                    // the live ones, by key
    struct map pages;                        // see pages.h
    ARRAY(struct exit *) requests;           // by the number with which they ask to be linked
    ARRAY(struct fragment *) counter_owners; // by counter
    uint32_t next_hot_counter;
    bool is_hot_block[LANE_COUNTERS / COUNTER_BLOCK + 1];
};

static inline bool cache_tallies(const struct cache *cache)
{
    return cache->run->sink->detail < DETAIL_PATH;
}

// A first translation counts its exits even if only for the profile.
static inline bool cache_counts(const struct cache *cache, const struct fragment *fragment)
{
    return cache_tallies(cache) || !fragment->origin;
}

static inline bool exit_is_hot(const struct exit *exit)
{
    return exit->from->origin && exit->kind != EXIT_STALE &&
           (exit->kind != EXIT_SIDE || exit->from->legs[exit->done - 1].often_left);
}

// Whether the counter after the exit's own holds its last target, for the profile.
static inline bool exit_is_sampled(const struct exit *exit)
{
    return exit->kind == EXIT_INDIRECT && !exit->from->origin;
}

static inline uint32_t fragment_add_counter(struct cache *cache, struct fragment *fragment)
{
    ARRAY_PUSH(cache->counter_owners, fragment);
    return cache->counter_owners.count - 1;
}

// The address of the program's next instruction when `done` legs have completed.
static inline uint64_t fragment_address(const struct fragment *fragment, unsigned done)
{
    return done < fragment->leg_count ? fragment->legs[done].code->insn.address : fragment->end;
}

// The exit that a lane's request names, or NULL.
static inline struct exit *cache_requested_exit(const struct cache *cache, uint32_t request)
{
    return request < cache->requests.count ? cache->requests.items[request] : NULL;
}
