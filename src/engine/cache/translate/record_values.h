// The code that puts the values (path/value.h) of a path record aside. What an instruction reads
// is loaded before it, and what it writes is taken after it, in STATE_RAN.
#pragma once

#include "engine/cache/translate/emitter.h"

// How many words of values a fragment has room for.
enum { MOST_VALUE_WORDS = 240 };

// Whether translated code can take the instruction's values.
bool record_values_can(const struct xtrace_op *op);

// For the word at which a SOURCE_LOADED or SOURCE_STORED begins, and all the rest of that access.
void record_access_value(struct emitter *emitter, const struct path *path, unsigned word);

// Right after an instruction of a fragment.
void record_results(struct emitter *emitter, struct fragment *fragment, unsigned index);
