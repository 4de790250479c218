// A fragment is the translation of one path through the program's code: one way in, many exits. An
// instruction's count is the sum of the counts of the exits after it.
//
// Code is first translated when it is reached. A fragment that runs often gets a second
// translation, along the path that the profile has seen it take (hot_path.h).
#pragma once

#include "engine/cache/translate/count_slots.h"
#include "engine/cache/translate/x86.h"
#include "engine/code/code.h"
#include "path/path.h"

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

enum { FRAGMENT_MOST_INSTRS = PATH_MOST_INSTRS, MOST_EXITS = 3 * FRAGMENT_MOST_INSTRS + 1 };

// What adds code to a translation, in the order in which that code runs: see instrumentation.h.
// Counting is last, because an inline count must be right in front of its instruction.
enum instrumentation_id {
    INSTRUMENT_GUARD,
    INSTRUMENT_BUDGET,
    INSTRUMENT_NAME,
    INSTRUMENT_RECORD,
    INSTRUMENT_MODELS,
    INSTRUMENT_SPANS = INSTRUMENT_MODELS, // no run has both
    INSTRUMENT_CLOCK,
    INSTRUMENT_COUNT,
    INSTRUMENTATIONS
};

_Static_assert(INSTRUMENTATIONS <= 8, "sets of them are kept in a byte");

// Whether an instruction's bytes have to be compared before it runs: see guard.c.
enum changeability {
    UNCHANGEABLE,
    CHANGEABLE,          // perhaps through another mapping of the same memory
    CHANGEABLE_IN_PLACE, // only through its own address
};

enum { GUARD_PAGE_BYTES = 4096 };

// One instruction on the path.
struct fragment_instr {
    struct code *code;
    // Holds its inline count, a string instruction's rounds or the active lanes of a gather
    // or a masked instruction. A string or masked instruction also owns the following slot, which
    // counts its runs with no round or lane.
    uint32_t count_slot;
    uint8_t exit_chance;         // the chance that this branch leaves the path, from 0 to CERTAIN
    bool exit_is_counted_inline; // its side exit uses an inline count: see counting.h
    uint8_t instrumented;        // a bit for each instrumentation_id that has code in front of it
    bool taken : 1;              // the path takes this branch
    bool inlined : 1;            // a call whose return is on the path too, or that return
    uint8_t changeable : 2;      // enum changeability
    bool begins_stretch : 1;     // the first of the instructions that are compared together
};

static inline void instr_instrument(struct fragment_instr *instr, enum instrumentation_id id)
{
    instr->instrumented |= 1U << id;
}

static inline bool instr_has(const struct fragment_instr *instr, enum instrumentation_id id)
{
    return instr->instrumented & 1U << id;
}

enum { CERTAIN = UINT8_MAX };

static inline bool instr_is_often_left(const struct fragment_instr *instr)
{
    return instr->exit_chance >= CERTAIN / 64;
}

// Whether it is translated as a real call with a return stub (returns.h). A call of the next
// instruction is not: the CPU knows that it only fetches its own address, and expects no return.
static inline bool instr_is_paired_call(const struct fragment_instr *instr)
{
    enum shape_kind kind = code_shape(instr->code)->kind;

    return !instr->inlined &&
           (kind == SHAPE_INDIRECT_CALL ||
            (kind == SHAPE_CALL && code_target(instr->code) != code_next(instr->code)));
}

static inline bool instr_is_paired_return(const struct fragment_instr *instr)
{
    const struct shape *shape = code_shape(instr->code);

    return !instr->inlined && shape->kind == SHAPE_RETURN && !shape->popped;
}

enum exit_kind {
    EXIT_SIDE,        // a conditional branch leaves the path
    EXIT_STALE,       // the code has changed since it was translated
    EXIT_NEAR_STORE,  // a store may have changed it: see store_check.h
    EXIT_FINAL,       // the path ends at a known address
    EXIT_INDIRECT,    // an indirect branch ends the path, or has not led where it was expected to
    EXIT_RETURN_STUB, // a return has come back to a call on the path; it counts nothing
    EXIT_SYSCALL,     // the path ends at a system call
};

struct exit {
    struct fragment *from;
    uint64_t target; // the address that it leads to; for an indirect exit, the profile's guess
    int64_t weight;  // how often the profile has seen it taken; may be negative during a scan
    const struct path *path;    // NULL if it records nothing
    struct exit *next_incoming; // the next exit that is linked to the same fragment
    uint32_t site;              // of the jump that links it (see x86_redirect), or 0
    uint32_t unlinked;          // the place that this jump goes to while the exit is not linked
    uint32_t onward;            // the site of the jump that ends its stub, or 0
    uint32_t count_slot;        // a side exit with no inline count gets one when it is linked
    uint16_t spilled, kept; // the spilled registers as it is taken, and as it reaches its target
    uint8_t instrumented;   // a bit for each instrumentation_id that has code here
    uint8_t votes;          // the lead of `target` in the profile's majority vote
    uint8_t kind;           // enum exit_kind
    uint8_t done; // how many of the fragment's instructions have completed when it is taken
    bool taken;   // whether the last of those was a branch that was taken
    bool linked;
    bool is_counted_inline; // its count slot is an inline count's
};

// What the profile has seen of a first translation.
struct heat {
    uint64_t runs;
    uint8_t scans, scan; // in how many scans it has run, and the last of them
    bool is_listed;      // it is in the profile's `hot` list
};

// See lease.h.
struct lease {
    uint32_t number; // among those of its page, from 1; 0 if the fragment has none
    uint32_t entry;  // the place of the second entry
    uint8_t instrs;  // how many of the instructions run under it
};

struct fragment {
    struct fragment *origin; // the first translation, if this is the second
    struct heat heat;
    uint64_t key;
    uint64_t
        end; // the address at which the path goes on after its instructions, where that is known
    struct fragment_instr *instrs;
    struct exit *exits;      // in order of `done`
    struct exit *incoming;   // the list of exits that are linked to it
    const struct path *path; // along all its instructions, if any exit records
    struct lease lease;
    uint32_t entry; // the place of its code
    uint32_t lookup_stub, lookup_stub_next,
        lookup_stub_switch; // its part of a lookup chain, or 0: see lookup.h
    uint16_t spilled;       // the registers that are spilled at its entry: see entry_choose
    uint16_t used;          // the general registers of its instructions
    uint16_t exit_count;
    uint8_t instr_count;
    uint8_t declined_for;            // enum decline
    uint8_t suspensions, first_byte; // see link_suspend; the byte that its trap has replaced
    bool declined : 1;    // it has no instructions, and stops for its instruction to be stepped
    bool flags_dead : 1;  // it replaces the flags before anything can see them
    bool is_promoted : 1; // it has had its chance of a second translation
    bool lookup_stub_overflows : 1; // its lookup stub is in a chain of the overflow table
    bool dead : 1;                  // it has been dropped, and no thread enters it any more
};

// Whether all counting and recording for the exit is done before its jump is taken.
static inline bool exit_has_left(const struct exit *exit)
{
    return exit->kind == EXIT_FINAL || exit->kind == EXIT_RETURN_STUB;
}

static inline bool exit_counts_itself(const struct exit *exit)
{
    return exit->count_slot != NO_COUNT_SLOT && !exit->is_counted_inline;
}

static inline bool exit_is_hot(const struct exit *exit)
{
    return exit->from->origin && exit->kind != EXIT_STALE && exit->kind != EXIT_NEAR_STORE &&
           (exit->kind != EXIT_SIDE || instr_is_often_left(&exit->from->instrs[exit->done - 1]));
}

// Whether the count slot after that of an indirect branch's exit holds its last target, for the
// profile.
static inline bool instr_is_sampled(const struct fragment *fragment,
                                    const struct fragment_instr *branch)
{
    return !fragment->origin && code_shape(branch->code)->kind != SHAPE_RETURN;
}

static inline bool exit_is_sampled(const struct exit *exit)
{
    return exit->kind == EXIT_INDIRECT &&
           instr_is_sampled(exit->from, &exit->from->instrs[exit->done - 1]);
}

// NULL if the count slot is not an exit's.
static inline struct exit *fragment_exit_with(const struct fragment *fragment, uint32_t count_slot)
{
    for (unsigned i = 0; i < fragment->exit_count; i++) {
        if (fragment->exits[i].count_slot == count_slot)
            return &fragment->exits[i];
    }
    return NULL;
}

// The address of the program's next instruction when `done` instructions have completed.
static inline uint64_t fragment_address(const struct fragment *fragment, unsigned done)
{
    return done < fragment->instr_count ? fragment->instrs[done].code->insn.address : fragment->end;
}

// How many instructions have completed at a place that lies under a STATE_COPIED.
static inline unsigned state_instrs_done(const struct state_entry *state, uint32_t place)
{
    unsigned done = state->done;

    for (uint32_t at = state->offset; at < place; done++)
        at += code_shape(state->fragment->instrs[done].code)->length;
    return done;
}

// The rest says which registers are spilled as a thread passes from one fragment to the next.
//
// Compilers use r11 last, so it usually stays spilled, and counting needs no other register. Code
// that does use it has it back until its next call or return. A guard spills rcx and r11, so a
// fragment that begins with one has a second entry past those stores.

#define BIT(reg) ((uint16_t)(1U << (reg)))
// An indirect branch keeps its target in r11 and tests it through rcx: calls clobber both anyway.
#define LOOKUP_REGISTERS (BIT(RCX) | BIT(R11))

static inline bool entry_is_guarded(const struct fragment *fragment)
{
    return fragment->instr_count && instr_has(fragment->instrs, INSTRUMENT_GUARD);
}

// Decides which registers are spilled at a planned fragment's entry. `spilled` are those of the
// first exit that leads to it.
static inline void entry_choose(struct fragment *fragment, uint16_t spilled)
{
    fragment->spilled = entry_is_guarded(fragment) ? 0 : spilled & BIT(R11) & ~fragment->used;
}

// The registers that must be spilled on entry, for an exit that has `spilled` spilled now.
static inline uint16_t entry_registers(const struct fragment *fragment, uint16_t spilled)
{
    return entry_is_guarded(fragment) && (spilled & BIT(RCX)) ? spilled & LOOKUP_REGISTERS
                                                              : fragment->spilled;
}

// The place at which to enter with the `registers` that entry_registers gave.
static inline uint32_t entry_place(const struct fragment *fragment, uint16_t registers)
{
    return fragment->entry + X86_STORE_BYTES * __builtin_popcount(registers & ~fragment->spilled);
}
