// The one way to add code to a translation: before an instruction, at a call, or at an exit.
//
// A piece of instrumentation is a file that defines a `struct instrumentation`, a name in
// `enum instrumentation_id` (fragment.h) and a row in instrumentation.c. Its hooks write code with
// x86.h, under these rules:
//
// - Take scratch registers with emit_spill or emit_spill_any. The emitter keeps the state map right
//   and restores each register when the program needs it. Before reading one of the program's
//   registers, call emit_restore.
// - Leave the flags alone, unless you know that they are dead.
// - Code before an instruction may trap (x86_trap). The instruction is then stepped.
// - A thread may stop after any instruction and never run the rest. So code before an instruction
//   or at a call should only put values aside in the context, and code at an exit should take
//   effect with its last instruction. For a thread that stops short of that, runtime/settle.c does
//   in C what the exit would have done.
#pragma once

#include "engine/cache/translate/emitter.h"
#include "engine/cache/translate/fragment_plan.h"

// What is known of the code that follows an exit.
struct onward {
    bool flags_dead; // those that `inc` changes; the carry may be live
    uint16_t busy;   // registers that it uses soon, and that are best not spilled
};

// Any hook may be NULL.
struct instrumentation {
    // The fragment's path has been chosen. This picks, with instr_instrument, the instructions for
    // which `before_instr` is called. It returns the most bytes that the hooks will add to the
    // fragment, beyond INSTRUMENTED_BYTES an instruction.
    uint32_t (*plan)(struct translator *translator, struct fragment *fragment,
                     struct fragment_plan *plan);
    // `before_instr` may call exit_add_check (exit_stub.h) once.
    bool adds_exits;
    void (*before_instr)(struct emitter *emitter, struct fragment *fragment, unsigned index);

    // A call, a return or an indirect jump has completed. Unless it is a direct call, its target is
    // in r11, which must stay so.
    void (*after_transfer)(struct emitter *emitter, struct fragment *fragment, unsigned index);

    // Returns the most bytes that the two hooks below will write for the exit, or 0 if they are not
    // to be called. It may be asked more than once.
    uint32_t (*plan_exit)(struct translator *translator, struct exit *exit);
    void (*at_exit)(struct emitter *emitter, struct exit *exit, struct onward onward);
    // All `at_exit` code has taken effect, so the thread may be sent elsewhere.
    void (*after_exit)(struct emitter *emitter, struct exit *exit);
};

enum { INSTRUMENTED_BYTES = 256 };

extern const struct instrumentation guard_instrumentation, budget_instrumentation,
    name_instrumentation, record_instrumentation, model_instrumentation, span_instrumentation,
    clock_instrumentation, count_instrumentation;

// These two stand in for record_instrumentation if the sink allows it.
extern const struct instrumentation bare_record_instrumentation, call_filter_instrumentation;

// For the translator. Each calls one hook of every instrumentation, in the order of their ids.

void instrument_plan(struct translator *translator, struct fragment *fragment,
                     struct fragment_plan *plan);
// How many exits `before_instr` may add.
unsigned instrument_exit_count(const struct fragment_instr *instr);
void instrument_instr(struct emitter *emitter, struct fragment *fragment, unsigned index);
void instrument_transfer(struct emitter *emitter, struct fragment *fragment, unsigned index);
// The most bytes that instrument_exit will write.
uint32_t instrument_plan_exit(struct translator *translator, struct exit *exit);
// For an exit in STATE_LEAVING. Afterwards it is in STATE_LEFT, or STATE_LOOKING_UP if indirect.
void instrument_exit(struct emitter *emitter, struct exit *exit, struct onward onward);
