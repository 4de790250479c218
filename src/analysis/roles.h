// Finds, by their bytes and by symbols, the instructions at which a region or a sync event can
// begin or end.
#pragma once

#include "analysis/places/places.h"
#include "analysis/regions/go_runtime.h"
#include "analysis/selection.h"
#include "path/path.h"
#include "util/map.h"

// What an instruction may mean to the stream.
enum role {
    // Roles of a piece's first instruction.
    ROLE_ENTRY = 1 << 0,      // of a function that is a region
    ROLE_RESOLVER = 1 << 1,   // the entry of such a function's IFUNC resolver
    ROLE_SYNC_ENTRY = 1 << 2, // of a pthread routine
    // Roles of a piece's last instruction.
    ROLE_LEAVES = 1 << 3,      // may end a region: a return or an indirect jump
    ROLE_RESULT = 1 << 4,      // may leave a resolver
    ROLE_SYNC_RETURN = 1 << 5, // may leave a pthread routine
    ROLE_FUTEX = 1 << 6,       // a system call that may be such a routine's wait
    ROLE_SYSCALL = 1 << 7,     // a system call that may end a handler, or wait for other threads
    ROLE_LOADS_RSP = 1 << 8,   // may move to another stack
    // Roles of an instruction that is a piece by itself.
    ROLE_TAG = 1 << 9,      // the `mov` of an SSC mark, if the `nop` follows
    ROLE_MARK = 1 << 10,    // that `nop`
    ROLE_WORK = 1 << 11,    // a string or masked instruction or a gather, whose work varies
    ROLE_GO_TURN = 1 << 12, // a step in the switching of goroutines

    // Roles in a function that is a region and was inlined: of all of a piece, and of its last.
    ROLE_INLINED = 1 << 13,
    ROLE_INLINED_BRANCH = 1 << 14, // a taken branch that may lead to another function

    ROLES_ALONE = ROLE_TAG | ROLE_MARK | ROLE_WORK | ROLE_GO_TURN,
    ROLES_FIRST = ROLE_ENTRY | ROLE_RESOLVER | ROLE_SYNC_ENTRY | ROLES_ALONE,
    ROLES_LAST = ROLE_LEAVES | ROLE_RESULT | ROLE_SYNC_RETURN | ROLE_FUTEX | ROLE_SYSCALL |
                 ROLE_LOADS_RSP | ROLE_INLINED_BRANCH | ROLES_ALONE,
};

struct sync_routine {
    const char *name;
    uint32_t routine; // enum xtrace_sync_routine
};

// A set of a selection's globs. Beyond the 64th they share bits.
typedef uint64_t glob_set;

static inline glob_set glob_bit(size_t index)
{
    return (glob_set)1 << index % 64;
}

struct role_finder {
    const struct selection *selection;
    bool syncs, times; // whether sync events are wanted, and whether their times are
    bool calls;        // whether call stacks are followed
    bool for_any;      // ask for the probes that any selection or counter could need

    struct map modules;
    struct map scopes;       // the glob_set that matches each inline_scope, or one around it
    glob_set named, entered; // the globs that match any function; those that match one that ran
    bool missed_go_turn;     // a Go turn could not be followed, because it lacked its probes
};

// The probes (a set of enum probe) that the instruction needs.
unsigned role_finder_probes(struct role_finder *role_finder, const struct xtrace_insn *insn);

// A set of enum role, for an instruction that has run. Those whose probes the instruction lacks are
// left out.
unsigned role_finder_roles(struct role_finder *role_finder, const struct path_instr *instr);

// The pthread routine that begins with this instruction, or NULL. What the linker's --wrap puts in
// a routine's place is that routine too.
const struct sync_routine *role_finder_routine(struct role_finder *role_finder,
                                               const struct xtrace_insn *insn);

// Of an instruction with ROLE_GO_TURN.
enum go_turn role_finder_go_turn(struct role_finder *role_finder, const struct xtrace_insn *insn);

// Whether a jump from `insn` to a place is a tail call.
bool role_finder_is_tail_call(const struct xtrace_insn *insn, struct code_place target);

// Whether a place in a module lies within a pthread routine.
bool role_finder_is_in_routine(struct role_finder *role_finder, const struct xtrace_module *module,
                               uint64_t offset);

// Gives ROLE_ENTRY to the function at `address`, which an IFUNC resolver has returned. False if it
// had that role already.
bool role_finder_resolve(struct role_finder *role_finder, const struct xtrace_insn *resolver,
                         const struct xtrace_module *module, uint64_t address);

// Whether pthread routines may have run unseen: no module has one, and some file has no symbols.
bool role_finder_lack_names(const struct role_finder *role_finder);

void role_finder_finish(struct role_finder *role_finder);
