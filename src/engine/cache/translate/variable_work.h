// Instructions whose work varies: a string instruction counts its rounds, and a gather or scatter
// its lanes.
#pragma once

#include "engine/cache/translate/emitter.h"

// Each writes that instruction of the fragment, and gives it its count slots.
void variable_work_emit_repeat(struct emitter *emitter, struct fragment *fragment, unsigned index);
void variable_work_emit_gather(struct emitter *emitter, struct fragment *fragment, unsigned index);
