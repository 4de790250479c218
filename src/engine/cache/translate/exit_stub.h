// Code for an exit that has been taken: it counts the exit, records its path record, or both.
#pragma once

#include "engine/cache/translate/emitter.h"

// Gives the exit its path and its count slot, and returns the most that exit_stub_emit will write
// for it.
uint32_t exit_stub_prepare(struct cache *cache, struct exit *exit);

// For a direct exit that is LEAVING, after which it has LEFT. `busy` are registers best left alone.
// What it spills stays spilled.
void exit_stub_emit(struct emitter *emitter, struct exit *exit, bool flags_dead, uint16_t busy);

// For an indirect exit whose branch has completed, with its target in r11. It ends with the lookup,
// or the return.
void exit_stub_emit_indirect(struct emitter *emitter, struct exit *exit);
