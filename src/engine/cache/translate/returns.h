// Calls and returns stay calls and returns, so that the CPU predicts them. A translated call is
// followed by a return stub. The call stores the stub's address in a small table in the context,
// and at once replaces it on the stack with the program's own return address. A return goes to the
// stub that the table has for its target. The stub checks the target, and falls back on a lookup.
#pragma once

#include "engine/cache/translate/emitter.h"

// Writes a call, and sets the `site` of `return_stub`. `scratch`, r11 or rcx, is spilled. The
// caller says where the program stands now that the call has completed, and then writes
// returns_finish_call.
void returns_emit_call(struct emitter *emitter, struct exit *return_stub, enum general scratch);
void returns_finish_call(struct emitter *emitter, enum general scratch);

// A thread that leaves a hot path inside inlined calls will return from them with real returns. So
// the exit's stub makes up for the calls, or the CPU would mispredict those returns and all the
// outer ones. The first gives the most bytes that the second writes, or 0 if there is no need.
uint32_t returns_plan_late_calls(const struct exit *exit);
void returns_emit_late_calls(struct emitter *emitter, const struct exit *exit);

// Returns to the address in r11, which has just been popped. LOOKUP_REGISTERS are spilled.
void returns_emit_return(struct emitter *emitter);

// Writes how every return stub begins. After it, the target is to be looked up.
void returns_emit_arrival(struct emitter *emitter);

// Forgets the return stubs of the context that lies at `address` in the program. Its thread must
// not be in translated code.
void returns_reset(const struct translator *translator, struct context_memory *context,
                   uint64_t address);
