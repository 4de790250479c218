#include "recording/value_records.h"

#include "decode/op.h"

void put_values(struct buffer *record, const struct path *path)
{
    for (const struct path_instr *instr = path->instrs; instr < path->instrs + path->instr_count;
         instr++) {
        put_number(record, instr->value_count);
        for (unsigned i = 0; i < instr->value_count; i++) {
            const struct path_value *value = &path->values[instr->first_value + i];

            put_number(record, value->kind);
            put_number(record, value->which);
            put_number(record, value->string);
            put_number(record, value->word);
            put_number(record, value->skipped);
            put_signed(record, value->offset);
        }
    }
}

// 0 if the instruction can have no such value.
static uint32_t size_of(const struct xtrace_op *op, const struct path_value *value)
{
    if (value->kind == VALUE_REGISTER)
        return xtrace_register(value->which) ? xtrace_register(value->which)->size : 0;
    if (op_has_lanes(op))
        return value->which < op->memory->lanes ? op->memory->size : 0;
    return value->which < op->memory_count ? op->memory[value->which].size : 0;
}

static struct path_value take_value(struct cursor *record, const struct path *path,
                                    const struct xtrace_op *op)
{
    struct path_value value;

    value.kind = take_below(record, VALUE_REGISTER + 1);
    value.which = take_below(record, UINT8_MAX + 1);
    value.string = take_below(record, MOST_STRINGS + 1);
    value.word = take_below(record, path->words);
    value.skipped = take_below(record, sizeof(uint64_t));
    value.offset = take_signed(record);

    uint32_t size = size_of(op, &value);
    value.size = size;
    cursor_require(record,
                   size && value.skipped + size <= (path->words - value.word) * sizeof(uint64_t));
    cursor_require(record, !value.string || (op->repeats && value.kind != VALUE_REGISTER &&
                                             value.string <= op->memory_count));
    return value;
}

void take_values(struct cursor *record, struct path_draft *draft)
{
    struct path *path = &draft->path;

    for (struct path_instr *instr = draft->instrs; instr < draft->instrs + path->instr_count;
         instr++) {
        instr->first_value = path->value_count;
        instr->value_count = take_below(record, INSTR_MOST_VALUES + 1);
        for (unsigned i = 0; i < instr->value_count; i++)
            draft->values[path->value_count++] = take_value(record, path, instr->insn->op);
    }
}

void put_string_part(struct buffer *record, const struct string_part *part)
{
    put_number(record, part->operand);
    put_number(record, part->is_first);
    put_number(record, part->address);
    put_number(record, part->size);
    put_bytes(record, part->bytes, part->size);
}

struct string_part take_string_part(struct cursor *record)
{
    struct string_part part;

    part.operand = take_below(record, MOST_STRINGS);
    part.is_first = take_below(record, 2);
    part.address = take_number(record);
    part.size = take_below(record, STRING_PART_BYTES + 1);
    part.bytes = take_bytes(record, part.size).at;
    return part;
}
