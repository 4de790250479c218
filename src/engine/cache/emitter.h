// Writing code together with its marks: the emitter knows where the program stands, and which of
// its registers are borrowed.
#pragma once

#include "engine/cache/fragment.h"
#include "engine/cache/x86.h"

struct emitter {
    struct cache *cache;
    struct stream *out;
    struct mark mark;   // the one that holds
    unsigned next_word; // of the passage, to be put aside
};

// Each of these says where the program stands from the next instruction on.
void emit_state(struct emitter *emitter, enum mark_kind kind);
void emit_state_in(struct emitter *emitter, enum mark_kind kind, struct fragment *fragment,
                   unsigned done);
void emit_state_at(struct emitter *emitter, enum mark_kind kind, struct exit *exit);

// Saves registers in the lane, a bit each, so that our code may use them.
void emit_borrow(struct emitter *emitter, uint16_t registers);
// Restores all that are borrowed.
void emit_give_back(struct emitter *emitter);

#define BIT(reg) ((uint16_t)(1U << (reg)))

// Adds 1 to a counter through a borrowed register. The last instruction commits it.
void emit_count_through(struct emitter *emitter, uint32_t counter, enum general scratch);
