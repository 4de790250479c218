// Code for an exit that has been taken: it counts the exit, records its passage, or both.
#pragma once

#include "engine/cache/emitter.h"

// Gives the exit its route and its counter, and returns the most that leave_emit will write for it.
uint32_t leave_prepare(struct cache *cache, struct exit *exit);

// For a direct exit that is LEAVING, after which it has LEFT. `busy` are registers best left alone.
// What it borrows stays borrowed.
void leave_emit(struct emitter *emitter, struct exit *exit, bool flags_dead, uint16_t busy);

// For an indirect exit whose branch has completed, with its target in r11. It ends with the lookup,
// or the return.
void leave_emit_indirect(struct emitter *emitter, struct exit *exit);
