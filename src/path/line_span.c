#include "path/line_span.h"

#include "decode/op.h"
#include "path/path_layout.h"

bool accesses_are_spans(const struct xtrace_op *op)
{
    for (unsigned i = 0; i < op->memory_count; i++) {
        const struct xtrace_memory_operand *memory = &op->memory[i];

        if ((memory->read || memory->written) && (!memory->size || memory->size > SPAN_MOST_BYTES))
            return false;
    }
    if (op->mask.access != XTRACE_ACCESS_WHOLE && op->mask.access != XTRACE_ACCESS_LANES)
        return false;
    return !op->memory_count || !(op->memory_count > INSTR_MOST_SPANS || op->repeats ||
                                  op_has_lanes(op) || path_needs_evaluation(op));
}
