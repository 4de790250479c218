// An exit's work for the models as a list, which one shared routine goes through: see model_code.h.
// Code that runs seldom is bound by how fast the CPU can fetch it, and by how fast we can write it.
#pragma once

#include "engine/cache/translate/model_code.h"

// Lists are for plain checks, of caches that have lines of one size.
bool model_list_suits(const struct model_settings *settings, const struct path *path,
                      const struct model_work *work);
void model_list_emit(struct emitter *emitter, struct exit *exit, const struct model_work *work);

// The checks' routines must have been written.
void model_list_write_routine(struct translator *translator, struct zone *out);
// How many effects the routine has made, if its state has that `progress` (enum model_progress) and
// r8 points so many bytes into the list.
unsigned model_list_effects_made(const struct model_work *work, unsigned progress, uint64_t offset);
