// Finds the fragment for the target of an indirect branch. The low 16 bits of the target pick a
// chain of lookup stubs from a table. Each stub belongs to a fragment, and enters it if the target
// is its key. The last stub goes on to an overflow table, for targets that share those bits with
// too many others. A miss there asks the tracer. Chains are changed with single stores, so threads
// may be running through them.
#pragma once

#include "engine/cache/translate/emitter.h"

enum { LOOKUP_STUB_MOST_BYTES = 96 };

// Looks up the key in r11. LOOKUP_REGISTERS are spilled.
void lookup_emit(struct emitter *emitter);

// Writes the lookup in the overflow table. If that has no chain, it falls into what comes next.
void lookup_emit_overflow(struct emitter *emitter);

// Writes a fragment's lookup stub, which falls into whatever is written next.
void lookup_emit_stub(struct emitter *emitter, struct fragment *fragment);

// Puts a fragment's lookup stub into its chain, or takes it out.
void lookup_insert(struct translator *translator, struct fragment *fragment);
void lookup_remove(struct translator *translator, const struct fragment *fragment);
void lookup_clear(struct translator *translator);
