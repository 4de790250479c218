// The instructions at which Go's runtime passes from one stack to another, found by its symbols.
// Each is called a turn.
#pragma once

#include "path/path.h"
#include "util/map.h"

// Each thread has a system stack, on which the scheduler, stack growth and C code run.
enum go_turn {
    GO_NO_TURN,
    GO_PARK,        // the entry of mcall or morestack: the goroutine leaves until it is resumed
    GO_SCHEDULE,    // the entry of schedule: the thread is done with its goroutine
    GO_CHOOSE,      // gogo's load of rsp, with the goroutine in rdx
    GO_RESUME,      // gogo's jump into it
    GO_SYSTEM_CALL, // a load in systemstack or asmcgocall: to the system stack, or back
    GO_CALLBACK,    // a load in cgocallback: from C code to the goroutine's stack, or back
};

// The turns of one module. Zeroed, it has none, as for a module with no Go in it.
struct go_runtime {
    struct map functions; // those with turns, by struct function
};

void go_runtime_find(struct go_runtime *runtime, const struct xtrace_module *module);
void go_runtime_finish(struct go_runtime *runtime);

enum go_turn go_runtime_turn(const struct go_runtime *runtime, const struct xtrace_insn *insn,
                             bool loads_rsp);

// The probes without which a turn cannot be followed. The fence has a goroutine's departure
// delivered before any other thread can resume it.
static inline unsigned go_turn_probes(enum go_turn turn)
{
    return turn == GO_PARK ? PROBE_ENTRY | PROBE_FENCE : turn == GO_CHOOSE ? PROBE_ENTRY : 0;
}
