// An exit's work for the models as code of its own: see model_code.h. It can do all that any path
// needs, and only a check that is no plain hit calls a routine.
#pragma once

#include "engine/cache/translate/model_code.h"

// The zone `aside` must have room.
void model_expansion_emit(struct emitter *emitter, struct exit *exit,
                          const struct model_work *work);
