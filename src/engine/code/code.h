// Every instruction met so far, each kept once for all threads and processes.
#pragma once

#include <xtrace/insn.h>

#include "decode/template.h"
#include "path/sink.h"
#include "util/map.h"
#include "util/pool.h"

struct code {
    struct xtrace_insn insn; // only its address may be used directly: see code_insn
    struct insn_template *template;
    struct code *next_in_line;
    uint8_t bytes[XTRACE_MAX_LENGTH];
    uint8_t probes : 6; // see code_probes
    bool is_summed : 1; // an execution of it has gone into a sum
    bool probes_known : 1;
    bool is_in_use : 1;  // a thread or a cache points to it, so code_collect must keep it
    bool is_example : 1; // it stands for its template in sums, and so must stay
    bool is_numbered : 1;
    bool is_replacement : 1;   // other bytes were at its address before it
    bool is_listed_beyond : 1; // it has run, though the CPU model lacks it
    bool is_mark : 1;          // it begins a mark (path/mark.h) that the tracer has to pass itself
    bool is_mark_once : 1;     // that is only to say that client requests can be obeyed
};

// Zeroed but for the decoder of its templates, it is empty. It is never freed.
struct code_table {
    // Set this before the first instruction, to allow code_collect. So that a replacement leaves
    // nothing behind, its record may then have the displacement and the immediate of another
    // instruction with the same template.
    bool may_collect;
    // These two are set at the start as well.
    enum isa_level isa; // of the CPU that the program is to see
    bool is_repeatable; // threads have a budget of virtual time

    struct template_table templates;
    struct pool pool;
    // The latest instruction at each address. Those of a line of memory form a chain, and the
    // chains of a strip of lines have their heads in one array.
    struct map strips;
    struct map displaced; // instructions that others have replaced at their address, by a hash
    struct code **last_strip;
    uint64_t last_strip_number;
    uint32_t record_count;
    size_t survivors;    // how many replaced instructions the last collection kept
    struct code *unused; // what collections have freed, chained like a line
};

// The instruction at `address`, which is `offset` in the module, and where `size` bytes (1 or more)
// could be read. It lives until xtrace exits, or until code_collect finds it replaced and out of
// use.
struct code *code_intern(struct code_table *table, const struct xtrace_module *module,
                         uint64_t offset, uint64_t address, const uint8_t *bytes, size_t size);

// The instruction's complete xtrace_insn. Decoding waits until this is called, since much of what
// is translated never runs.
const struct xtrace_insn *code_insn(struct code *code);

// Which probes (enum probe) the sink wants at it. The sink is asked only once.
unsigned code_probes(struct code *code, const struct sink *sink);

// Whether the instruction is beyond the run's CPU model, and has not been listed as such yet.
bool code_is_newly_beyond(const struct code *code);
// Whether the tracer has to run it, so that it does what it would on the run's CPU model.
bool code_is_answered(const struct code *code);

// Whether enough instructions have been replaced since the last collection.
bool code_wants_collection(const struct code_table *table);
// Frees the replaced instructions that are not marked `is_in_use`, and clears the marks. Their
// records' numbers will be used again; `retire` is told of each.
void code_collect(struct code_table *table,
                  void (*retire)(void *user, const struct xtrace_insn *insn), void *user);

static inline const struct shape *code_shape(const struct code *code)
{
    return &code->template->shape;
}

static inline uint64_t code_next(const struct code *code)
{
    return code->insn.address + code_shape(code)->length;
}

// The target of a direct branch, or the address of a rip-relative operand.
static inline uint64_t code_target(const struct code *code)
{
    return code_next(code) + shape_displacement(code_shape(code), code->bytes);
}
