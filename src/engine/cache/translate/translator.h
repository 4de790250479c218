// The translator makes copies of a program's code that count and record what they run.
//
// It knows nothing of processes. Its client supplies the program's instructions and the memory for
// the copies, and gets back code, together with a state map (state_map.h) that says where the
// program stands at each byte of it. link.h has the functions that translate.
#pragma once

#include "engine/cache/translate/arena.h"
#include "engine/cache/translate/context_layout.h"
#include "engine/cache/translate/count_slots.h"
#include "engine/cache/translate/fragment.h"
#include "path/sink.h"
#include "util/array.h"
#include "util/map.h"
#include "util/pool.h"

struct translator_client {
    void *user;
    // A new fragment is about to be planned, so code that can change must be read again.
    void (*begin)(void *user);
    // The instruction at an address; its `code` is NULL if none can be fetched there. The client
    // must drop the fragment (link_drop) if that code goes away.
    struct fragment_instr (*fetch)(void *user, struct fragment *fragment, uint64_t address);
    // The fragment also contains this instruction, which was fetched for another.
    void (*depend)(void *user, struct fragment *fragment, const struct code *code);
    // A hot path is about to be planned from this first translation: brings its exits' weights up
    // to date. May be NULL.
    void (*weigh)(void *user, const struct fragment *fragment);
    // The fragment's code has been written, from its `entry` up to the place `end`.
    void (*translated)(void *user, const struct fragment *fragment, uint32_t end);
};

// Where the shared routines begin in the arena: see routines.h.
struct routines {
    uint32_t request, request_with_r11; // ask the tracer to link the exit numbered in the context
    uint32_t overflow, lookup_failed;   // where chains of lookup stubs end: see lookup.h
    uint32_t return_stub;               // of a return whose call is not in the table: see returns.h
    uint32_t lookup;                    // of the key in r11, with LOOKUP_REGISTERS spilled
    uint32_t syscall; // makes the system call whose address is in the context; rcx is spilled
    uint32_t call_cleared, call_refused; // the answers to REQUEST_SYSCALL; nothing is spilled
    uint32_t check[2];                   // see model_routines.h
    uint32_t work_list;                  // see model_list.h
};

struct translator {
    // The client sets these before translator_init.
    struct translator_client client;
    const struct sink *sink; // says what the code has to count and record
    bool has_fast_loop;      // the CPU runs `loop` as one micro-op, as AMD's do; Intel's take seven
    bool is_repeatable;
    bool has_budget; // see budget.h; at DETAIL_TALLIES, it may also be set after a flush
    struct arena arena;

    // The client sets this before the first translation: CONTEXT_TABLE_BYTES of zeroed memory,
    // which each thread sees at CONTEXT_TABLE_SLOT.
    uint64_t *lookup_table;

    struct routines routines;
    unsigned spill_turn; // see emit_spill_any
    // Its code records nothing, and only keeps the clock. The client may change this right after a
    // flush.
    bool coasts;

    // A flush empties all the rest.
    bool flushing; // all links are cut, and the client waits for the threads to come out
    struct pool pool;
    struct map fragments;          // the live ones, by key
    ARRAY(struct exit *) requests; // exits, by the number with which they ask to be linked
    struct count_slots count_slots;
    struct map latest_leases;              // by page, the last fragment that was given a lease
    struct map miss_slots;                 // see model_code_miss_slot
    uint8_t chain_lengths[LOOKUP_ENTRIES]; // of the chains of lookup stubs
    size_t live_instrs, dead_instrs; // of the fragments that can still be entered, and of the rest
    uint32_t hot_instrs;             // of all second translations
};

// Writes the shared routines. All but the client's fields must be zero.
void translator_init(struct translator *translator);
// Forgets all fragments. No thread may be running in one.
void translator_flush(struct translator *translator);
void translator_finish(struct translator *translator);

// Whether instructions are counted in count slots, rather than from path records.
static inline bool translator_tallies(const struct translator *translator)
{
    return sink_takes_tallies(translator->sink);
}

// The exit that a context's request names, or NULL.
static inline struct exit *translator_requested_exit(const struct translator *translator,
                                                     uint32_t request)
{
    return request < translator->requests.count ? translator->requests.items[request] : NULL;
}
