// What a path's instructions mean to a call stack, worked out once for each path. A *call step* is
// a stretch of them that runs under one stack: a function may begin before its first instruction,
// and its last may call, return or change stacks.
#pragma once

#include "analysis/calls/frame_labels.h"
#include "path/path.h"

enum step_end {
    END_PLAIN,
    END_CALL,
    END_RETURN,
    END_JUMP,    // an unconditional one, which matters after a load of rsp
    END_LOAD,    // of rsp
    END_SYSCALL, // it may end a signal handler
};

// As a step's `position`: it is in a stub, and stays wherever the thread was.
#define SAME_POSITION UINT32_MAX

struct call_step {
    uint32_t entry;    // the label of the function that begins with it, or NO_LABEL
    uint32_t position; // a LABEL_POSITION, or NO_LABEL if its frame says all
    uint32_t callee;   // of the last call that it made
    uint32_t child;    // the node that this call led to, as a guess for the next
    uint8_t end;       // enum step_end
    uint8_t go_turn;   // enum go_turn
    uint8_t length;    // in instructions
    bool ends_path : 1;
    bool is_unusual : 1; // it has more to it than an entry, a call and a return
    bool is_generated : 1;
    bool is_named : 1;   // its entry has a symbol
    bool has_callee : 1; // `callee` is the same every time
    uint16_t first_rsp_word, last_rsp_word;
    int32_t first_rsp_offset, last_rsp_offset; // to rsp before the first and the last instruction
    uint16_t popped;                           // by its return, beyond the return address
    uint16_t target_word;                      // or 0
    uint64_t target; // of a direct branch; or where `callee` was last looked up
    const struct path_instr *first;
};

// Zeroed but for the first three, it is ready.
struct step_maker {
    struct frame_labels *labels;
    bool inlined;           // inlined functions make frames
    bool sites;             // each call's site is wanted
    struct map go_runtimes; // by module
    struct map loaders;     // the set of functions that have been seen to load rsp
    bool missed_go_turn;    // one could not be followed, because it lacked its probes
};

// For an engine that records only paths with probes: whether the instruction's path is needed.
bool call_step_needs_record(struct step_maker *maker, const struct xtrace_insn *insn);

// Whether one step cannot hold both of two consecutive instructions.
bool call_step_ends_between(struct step_maker *maker, const struct xtrace_insn *insn,
                            const struct xtrace_insn *next);

// The step from `first` to `last` inclusive, which `thread` is the first to take.
struct call_step call_step_make(struct step_maker *maker, const struct xtrace_thread *thread,
                                const struct path_instr *first, const struct path_instr *last);

void step_maker_finish(struct step_maker *maker);

static inline uint64_t step_first_rsp(const struct call_step *step, const uint64_t *record)
{
    return record[step->first_rsp_word] + step->first_rsp_offset;
}

static inline uint64_t step_last_rsp(const struct call_step *step, const uint64_t *record)
{
    return record[step->last_rsp_word] + step->last_rsp_offset;
}

static inline uint64_t step_target(const struct call_step *step, const uint64_t *record)
{
    return step->target_word ? record[step->target_word] : step->target;
}
