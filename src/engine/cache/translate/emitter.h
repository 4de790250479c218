// Writes code together with its state map. The emitter knows where the program stands and which of
// its registers are spilled, so code that spills through it is right wherever a thread stops. A
// spilled register is restored only when the program needs it.
#pragma once

#include "engine/cache/translate/translator.h"

struct emitter {
    struct translator *translator;
    struct zone *out;
    struct state_entry state; // holds at the current place
    uint16_t mirrored;     // registers that hold the program's value, as their spill slots do too
    uint16_t reserved;     // registers that hold a value of ours, which emit_spill_any leaves alone
    uint32_t inline_count; // the count slot of the last inline count written
    unsigned next_word;    // the next word of the path record to be saved in the context
};

// Each of these says where the program stands from the next instruction on.
void emit_state(struct emitter *emitter, enum state_kind kind);
void emit_state_in(struct emitter *emitter, enum state_kind kind, struct fragment *fragment,
                   unsigned done);
void emit_state_at(struct emitter *emitter, enum state_kind kind, struct exit *exit);

// For the code to which an exit jumps.
void emit_state_past_jump(struct emitter *emitter, struct exit *exit);

// Saves registers (a mask of BIT values) in the context, so that our code may use them.
void emit_spill(struct emitter *emitter, uint16_t registers);
// Returns a spilled register that is not `forbidden`. It prefers one that is spilled already, and
// then one that is not `busy`.
enum general emit_spill_any(struct emitter *emitter, uint16_t forbidden, uint16_t busy);

// Restores those of the registers that are spilled.
void emit_restore(struct emitter *emitter, uint16_t registers);
#define ALL_REGISTERS UINT16_MAX

// Call these around an instruction of the program's. The first restores the registers that it uses;
// the second notes those that it has changed.
void emit_before_running(struct emitter *emitter, const struct shape *shape);
void emit_after_running(struct emitter *emitter, const struct shape *shape);

// For code at an exit that changes the flags. Between the two the state is STATE_FILTERING, and
// after them STATE_LEAVING again. Both change rax, which must be spilled.
void emit_save_flags(struct emitter *emitter);
void emit_restore_flags(struct emitter *emitter);

// Adds to a word of the context through a spilled register. The last instruction commits it.
void emit_add_through(struct emitter *emitter, uint32_t slot, int32_t amount, enum general scratch);

// Loads rcx from a table in the context, indexed by the low byte of r11 or, for a longer table, by
// its low two bytes. The thread is looking up that target, with only LOOKUP_REGISTERS spilled from
// here on.
void emit_load_by_target(struct emitter *emitter, uint32_t table, uint32_t entries);

// Leaves 0 in rcx if r11 holds that value.
void emit_compare_target(struct emitter *emitter, uint64_t value);
// Writes a short jump that is taken unless r11 holds that value, and changes rcx. Pass the result
// to x86_land or x86_aim, and later to x86_force_skip if need be.
uint32_t emit_skip_unless_target(struct emitter *emitter, uint64_t value);
