// Paths and path records: the order of a thread's instructions and the addresses that they access,
// in the form that is cheapest to record.
//
// A path is a sequence of instructions that ran one after another, with the way that each branch
// went. A path record is one run along a path: 64-bit words, first the path's number and then the
// values that cannot be known in advance. Where an engine ends one path and begins the next means
// nothing.
#pragma once

#include <stddef.h>

#include "path/value.h"
#include "util/map.h"
#include "util/pool.h"
#include <xtrace/insn.h>

// A probe asks for extra values to be recorded at an instruction. They come in this order.
enum probe {
    PROBE_ENTRY = 1 << 0,   // rdi, rdx, and the word at rsp: a function's arguments and its caller
    PROBE_RESULT = 1 << 1,  // rax
    PROBE_TIME = 1 << 2,    // nanoseconds of CLOCK_REALTIME; may be 0 at a return that ends no call
                            // whose entry had this probe
    PROBE_SYSCALL = 1 << 3, // of `syscall`: its number, rsi, and the times before and after it
    PROBE_FENCE = 1 << 4,   // no value; all threads' earlier records are delivered before this one
    PROBE_CLOCK = 1 << 5,   // no value of its own; the path record has the clock: see `clock` below
};

// How many words of a path record a set of probes takes.
static inline unsigned probe_words(unsigned probes)
{
    return (probes & PROBE_ENTRY ? 3 : 0) + (probes & PROBE_RESULT ? 1 : 0) +
           (probes & PROBE_TIME ? 1 : 0) + (probes & PROBE_SYSCALL ? 4 : 0);
}

enum source_kind {
    // Values from before the instruction runs.
    SOURCE_REGISTER, // general register `which`, numbered as in an encoding
    SOURCE_FS_BASE,
    SOURCE_ADDRESS, // of memory operand `which` in lane `lane`, for what no formula expresses
    SOURCE_CALLER,  // the word at rsp
    SOURCE_TIME,
    SOURCE_SYSCALL_NUMBER,
    SOURCE_SYSCALL_TIME,
    SOURCE_LANES, // a bit for each active lane of a gather, a scatter or a masked instruction
    // Values from after it has run.
    SOURCE_RETURN_TIME,
    SOURCE_ROUNDS,
    SOURCE_DOWNWARD, // 1 if a string instruction made rounds towards lower addresses
    SOURCE_TARGET,   // of an indirect branch or a return

    SOURCE_CLOCK,

    // Word `lane` of a value (value.h).
    SOURCE_LOADED, // the bytes of the instruction's access `which`, before it runs
    SOURCE_STORED, // the same, after it
    SOURCE_RESULT, // register `which`, an xtrace_reg, after it
};

static inline bool source_is_time(enum source_kind kind)
{
    return kind == SOURCE_TIME || kind == SOURCE_SYSCALL_TIME || kind == SOURCE_RETURN_TIME;
}

// Where one value of a path record comes from.
struct source {
    uint8_t kind; // enum source_kind
    uint8_t instr, which, lane;
};

// offset + the sum of record[word[i]] * scale[i]. A term that is not needed has scale 0.
struct formula {
    uint64_t offset;
    uint16_t word[3];
    uint8_t scale[3];
};

// One memory operand; one lane of it, for a gather or scatter; its first round, under `rep`.
struct path_access {
    struct formula address;
    uint8_t instr, operand, lane;
};

struct path_instr {
    const struct xtrace_insn *insn;
    struct formula rsp;    // before it runs
    uint16_t first_access; // its accesses run up to the next instruction's first
    // Indices of words in the path record, or 0 where they do not apply.
    uint16_t work;   // its lanes; or its rounds, followed by SOURCE_DOWNWARD if there are addresses
    uint16_t mask;   // the active lanes of a masked instruction
    uint16_t target; // of an indirect branch or a return
    uint16_t probed; // the first of its probes' values
    uint16_t first_value;
    uint8_t value_count;
    uint8_t probes; // enum probe
    bool taken;
};

enum { PATH_MOST_INSTRS = 96 };

// Paths are immutable and live until xtrace exits. Equal ones are the same object.
struct path {
    uint32_t number; // dense, from 0
    uint16_t words;  // the length of each path record, with the path's number
    uint16_t instr_count, access_count, value_count;
    // The word that says how many instructions the thread had run, before this path, that are in no
    // path record; or 0. Only paths with PROBE_CLOCK have it.
    uint16_t clock;
    // Its last instruction, a string instruction or a gather, was interrupted. The rounds or lanes
    // that it made count, with their accesses; the instruction does not.
    bool unfinished;
    bool is_probed, is_timed; // some instruction has a probe; some word is a time
    const struct path_instr *instrs;
    const struct path_access *accesses; // none, unless addresses are recorded
    const struct source *sources;       // by word; the first is unused
    const struct path_value *values;    // none, unless the table `has_values`
};

// Zeroed, it is empty.
struct path_table {
    const struct path **items; // by number
    size_t count, capacity;
    struct map interned; // by a hash of the instructions
    struct pool pool;
    struct path_layout *layout; // room to work in
    bool has_values;            // its paths with addresses have; set before the first of them
};

// The path along instructions of which only `insn`, `probes` and `taken` are filled in. The words
// of a path are the first words of every path that continues it.
const struct path *path_intern(struct path_table *table, const struct path_instr *instrs,
                               size_t count, bool unfinished, bool with_addresses);

// The same for the first `count` instructions of a finished path that was interned, with `taken`
// for the last of them. The result shares what it can with `whole`.
const struct path *path_intern_start(struct path_table *table, const struct path *whole,
                                     size_t count, bool taken, bool with_addresses);

// Gives a number to a path that is complete, such as one from a recording, and keeps a copy.
const struct path *path_adopt(struct path_table *table, const struct path *path);

// How far ahead a loop over path records asks for them. Another CPU has just written them.
enum { RECORD_PREFETCH_BYTES = 1024 };

// The path of the path record that begins at `record`; NULL if no whole one lies before `end`.
static inline const struct path *path_of(const struct path_table *table, const uint64_t *record,
                                         const uint64_t *end)
{
    if (record >= end || record[0] >= table->count)
        return NULL;

    const struct path *path = table->items[record[0]];
    return path->words <= end - record ? path : NULL;
}

// The access of a SOURCE_LOADED or a SOURCE_STORED.
static inline const struct path_access *path_source_access(const struct path *path,
                                                           const struct source *source)
{
    return &path->accesses[path->instrs[source->instr].first_access + source->which];
}

// A bit for each operand whose string the instruction's values need.
static inline unsigned path_instr_strings(const struct path *path, const struct path_instr *instr)
{
    unsigned operands = 0;

    for (unsigned i = 0; i < instr->value_count; i++)
        operands |= 1U << path->values[instr->first_value + i].string;
    return operands >> 1;
}

static inline uint64_t formula_value(const struct formula *formula, const uint64_t *record)
{
    return formula->offset + record[formula->word[0]] * formula->scale[0] +
           record[formula->word[1]] * formula->scale[1] +
           record[formula->word[2]] * formula->scale[2];
}
