// --calls: keeps every thread's call stack, and fills the report's call tree.
//
// It can be fed in two ways. calls_feed takes path records and counts them all; that is the fast
// way, for which the engine need record only a few paths. With filters, or with costs besides the
// instructions, the pipeline walks each thread through its pieces instead (walk.h).
#pragma once

#include "analysis/calls/totals.h"
#include "analysis/calls/walk.h"
#include "path/notice.h"

struct calls_options {
    struct call_tree *tree; // empty; it is filled only if it is `present`
    const struct path_table *paths;
    bool inlined;
    site_call_taker *take_site_call; // may be NULL
    void *user;
};

struct calls;

struct calls *calls_create(const struct calls_options *options);
// Accepts NULL.
void calls_destroy(struct calls *calls);

struct step_maker *calls_step_maker(struct calls *calls);

// The tree of the walks' nodes.
struct stack_tree *calls_live_tree(struct calls *calls);

// For xtrace_stack(), which is to give the stack of the live node at `node`.
struct stack_view *calls_view(struct calls *calls, const uint32_t *node);

// It lasts until the thread's end.
struct walk *calls_walk(struct calls *calls, const struct xtrace_thread *thread);

// Call this before places_note.
void calls_notice(struct calls *calls, const struct notice *notice);

// Follows whole path records. Those that have a clock may have gaps between them.
void calls_feed(struct calls *calls, const struct xtrace_thread *thread, const uint64_t *words,
                size_t count, bool stepped);

// Whether enough stacks have gathered for calls_make_room.
bool calls_are_crowded(const struct calls *calls);

// Adds what has been charged to the call tree. Nodes get other indices, except as walks hold them.
void calls_make_room(struct calls *calls);

// After the last path record.
void calls_conclude(struct calls *calls);
