// Indirect branches. The low half-word of the target picks a chain of pads from a table. Each pad
// belongs to a fragment, and enters it if the target is its key. The last one goes on to
// an overflow table, for targets that share that half-word with too many others; its last asks us.
// Chains are changed with single stores, so threads may be running through them.
#pragma once

#include "engine/cache/emitter.h"

enum { PAD_MOST_BYTES = 96 };

// Looks up the key in r11. LOOKUP_REGISTERS are borrowed.
void lookup_emit(struct emitter *emitter);

// Writes the lookup in the overflow table. If that has no chain, it falls into what comes next.
void lookup_emit_overflow(struct emitter *emitter);

// Writes a fragment's pad, which falls into whatever is written next.
void lookup_emit_pad(struct emitter *emitter, struct fragment *fragment);

// Puts a fragment's pad into its chain, or takes it out.
void lookup_insert(struct cache *cache, struct fragment *fragment);
void lookup_remove(struct cache *cache, const struct fragment *fragment);
void lookup_clear(struct cache *cache);
