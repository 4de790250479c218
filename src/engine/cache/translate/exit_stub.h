// A fragment's exits, and the stubs that run when one is taken.
#pragma once

#include "engine/cache/translate/emitter.h"

// A new exit after `done` instructions. It leads to the next instruction on the path.
struct exit *exit_add(struct fragment *fragment, enum exit_kind kind, unsigned done);
// Writes the code to which the exit jumps until it is linked, which asks the tracer for the link,
// and returns its place. `spilled` are the registers that are spilled as the exit is taken.
uint32_t exit_write_unlinked(struct translator *translator, struct exit *exit, uint16_t spilled);
// For instrumentation: a way out before an instruction, for when a check fails. Returns the place
// to jump to, with the same registers spilled as now.
uint32_t exit_add_check(struct emitter *emitter, struct fragment *fragment, unsigned index,
                        enum exit_kind kind);

// Plans the exit's instrumentation, and returns the most bytes that its stub can take.
uint32_t exit_stub_prepare(struct translator *translator, struct exit *exit);
// For an indirect exit whose branch has completed, with its target in r11. The stub ends with the
// lookup, or with the return.
void exit_stub_emit_indirect(struct emitter *emitter, struct exit *exit);
