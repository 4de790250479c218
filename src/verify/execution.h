// One single step, as the checks see it: a record, and the machine before and after.
#pragma once

#include <stddef.h>
#include <sys/user.h>

#include "decode/evaluate.h"

enum {
    SEGMENT_COUNT = 6,
    MAX_TOUCHES = 16,   // the lanes of the widest gather
    MAX_ACCESS = 1024,  // an AMX tile
    ACCESS_MARGIN = 64, // how much is watched on each side of an access
};

enum moment {
    BEFORE,
    AFTER,
};

struct machine {
    struct cpu_state cpu; // cpu.vectors points to `vectors`
    struct vector_state vectors;
    struct user_fpregs_struct x87;     // mxcsr too
    uint16_t selectors[SEGMENT_COUNT]; // es, cs, ss, ds, fs, gs
};

// An access that the instruction's record predicts, and a copy of the memory around it.
struct touch {
    const struct xtrace_memory_operand *operand;
    unsigned lane;
    uint64_t address;
    uint64_t window_start;
    size_t window_size;
    bool readable[2]; // by moment
    uint8_t window[2][ACCESS_MARGIN + MAX_ACCESS + ACCESS_MARGIN];
};

struct execution {
    const struct xtrace_op *op;
    const struct xtrace_op *reference; // the second decoder's record of the same bytes
    struct machine machine[2];         // by moment
    size_t touch_count;
    struct touch touches[MAX_TOUCHES];
};

// Lists the touches, from `op` and the machine before. Their windows are the caller's to fill.
void execution_predict(struct execution *execution);

// How often the step made its accesses. One step of a string instruction may be several rounds, of
// which the touches are the first.
uint64_t execution_rounds(const struct execution *execution);

// The bytes of the access itself, or NULL if they could not be read.
const uint8_t *touch_bytes(const struct touch *touch, enum moment moment);

// The bytes of a general, vector, mask or MMX register; NULL for any other.
const uint8_t *machine_register(const struct machine *machine, xtrace_reg reg);

// The physical x87 register that is st0, and the ten bytes of a physical register.
unsigned machine_x87_top(const struct machine *machine);
const uint8_t *machine_x87_register(const struct machine *machine, unsigned physical);

// Whether it is a far call, jump or return, whose operands hold a selector too.
bool op_is_far(const struct xtrace_op *op);
// Whether a mask may keep it from some bytes of a memory operand.
bool op_has_mask_operand(const struct xtrace_op *op);
// Whether it reads or writes a register of this kind.
bool op_uses_kind(const struct xtrace_op *op, enum xtrace_register_kind kind);
