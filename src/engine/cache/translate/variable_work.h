// Instructions whose work varies: a string instruction counts its rounds, and a gather, a scatter
// or a masked instruction its lanes.
#pragma once

#include "decode/op.h"
#include "engine/cache/translate/emitter.h"

// Each writes that instruction of the fragment, and gives it its count slots.
void variable_work_emit_repeat(struct emitter *emitter, struct fragment *fragment, unsigned index);
void variable_work_emit_gather(struct emitter *emitter, struct fragment *fragment, unsigned index);
void variable_work_emit_masked(struct emitter *emitter, struct fragment *fragment, unsigned index);

// The first part of that last: it puts the active lanes aside. `instr` may be NULL.
void variable_work_note_mask(struct emitter *emitter, const struct xtrace_op *op,
                             const struct path_instr *instr);

// What the code of a masked instruction may take beyond that of any other.
enum { MASKED_EXTRA_BYTES = 160 };

static inline bool instr_is_masked(const struct fragment_instr *instr)
{
    return code_shape(instr->code)->may_be_masked && op_is_masked(code_insn(instr->code)->op);
}
