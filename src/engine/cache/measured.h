// Instructions whose work varies: a string instruction counts its rounds, and a gather or scatter
// its lanes.
#pragma once

#include "engine/cache/emitter.h"

// Each writes that leg of the fragment, and gives it its counters.
void measured_emit_repeat(struct emitter *emitter, struct fragment *fragment, unsigned index);
void measured_emit_gather(struct emitter *emitter, struct fragment *fragment, unsigned index);
