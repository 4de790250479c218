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

enum {
    MOST_LEGS = ROUTE_MOST_LEGS,
    NO_COUNTER = 0
};

// One instruction on the path.
struct leg {
    struct code *code;
    uint32_t counter; // of its rounds or lanes; a string instruction's idle runs are in the next
    bool taken;       // the path takes this branch
    bool changeable;  // its bytes are checked each time, before it runs
};

enum exit_kind {
    EXIT_SIDE,     // a conditional branch leaves the path; it gets a counter when it is linked
    EXIT_STALE,    // the code has changed since it was translated
    EXIT_FINAL,    // the path ends at a known address
    EXIT_INDIRECT, // the path ends with a lookup
    EXIT_CALL,     // the path ends at a system call
};

struct exit {
    struct fragment *from;
    uint64_t target;
    const struct route *route;  // NULL if it records nothing
    struct exit *next_incoming; // linked to the same fragment
    uint32_t site;              // of the jump that links it, or 0
    uint32_t unlinked;          // where that jump goes until then
    uint32_t counter;
    uint8_t kind; // enum exit_kind
    uint8_t done; // legs before it
    bool taken;   // whether the last of those was a branch that was taken
    bool linked;
};

struct fragment {
    uint64_t key;
    uint64_t end; // the address at which the path goes on after its legs, where that is known
    struct leg *legs;
    struct exit *exits; // in order of `done`
    struct exit *incoming;
    const struct route *route; // along all its legs, if any exit records
    uint32_t entry;
    uint32_t pad, pad_next, pad_switch; // its part of a lookup chain, or 0: see lookup.h
    uint16_t used;                      // the general registers of its first legs
    uint16_t exit_count;
    uint8_t leg_count;
    uint8_t declined_for; // enum decline
    bool declined : 1;    // it has no legs, and stops for its instruction to be stepped
    bool flags_dead : 1;  // it replaces the flags before anything can see them
    bool dead : 1;
};

struct routines {
    uint32_t request; // with the number of an exit in the lane
    uint32_t call;    // with its address in the lane, and rcx saved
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
    struct map fragments;                    // the live ones, by key
    struct map pages;                        // see pages.h
    ARRAY(struct exit *) requests;           // by the number with which they ask to be linked
    ARRAY(struct fragment *) counter_owners; // by counter
};

static inline bool cache_counts(const struct cache *cache)
{
    return cache->run->sink->detail < DETAIL_PATH;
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
