#include "recording/read_code.h"

#include <string.h>

#include "decode/decode.h"
#include "decode/op.h"
#include "recording/definitions.h"
#include "recording/path_draft.h"
#include "recording/value_records.h"

// What our own decoder says of the bytes, unless it or the recording's did not know them.
static struct xtrace_op take_decoded(struct decoder *decoder, struct cursor *record)
{
    size_t length = take_below(record, XTRACE_MAX_LENGTH + 1);
    struct cursor bytes = take_bytes(record, length);
    uint64_t flags = take_below(record, 2 * ENCODING_REPEATS);

    if (!cursor_require(record, length))
        return (struct xtrace_op){0};

    struct xtrace_op op = *decode(decoder, bytes.at, length);
    if (op.length != length || flags & ENCODING_UNDECODED)
        op = decode_as_unknown(bytes.at, length);
    op.conditional = flags & ENCODING_CONDITIONAL;
    op.repeats = flags & ENCODING_REPEATS;
    return op;
}

static void take_operand(struct cursor *record, struct xtrace_memory_operand *memory)
{
    uint64_t flags = take_below(record, 2 * OPERAND_PREFETCH);

    memory->read = flags & OPERAND_READ;
    memory->written = flags & OPERAND_WRITTEN;
    memory->prefetch = flags & OPERAND_PREFETCH;
    memory->size = take_below(record, MOST_OPERAND_BYTES + 1);
    memory->lanes = take_below(record, MOST_ACCESSES + 1);
}

// The record ends before these fields if the instruction has no mask, or if its writer kept none.
static void take_mask(struct code_reader *reader, struct cursor *record, struct xtrace_op *op)
{
    if (record->at == record->end) {
        reader->inventory->lacks_masks |= op_is_masked(op);
        op->mask = (struct xtrace_mask){0};
        return;
    }
    op->mask.lanes = take_below(record, MOST_MASK_LANES + 1);
    op->mask.access = take_below(record, XTRACE_ACCESS_SHARED + 1);
    if (op_is_masked(op))
        cursor_require(record, !has_work(op) && !op->branch && op->memory_count <= 1);
    if (op->mask.access != XTRACE_ACCESS_WHOLE)
        cursor_require(record, op_is_masked(op) && op->memory_count);
}

// Branches and memory operands are as the recording has them, since its paths are built on them.
void read_encoding(struct code_reader *reader, struct cursor *record)
{
    struct xtrace_op op = take_decoded(&reader->inventory->decoder, record);

    op.branch = take_below(record, XTRACE_RETURN + 1);
    op.branch_displacement = op_is_direct_branch(&op) ? take_signed(record) : 0;

    unsigned count = take_below(record, MOST_OPERANDS + 1), accesses = 0;
    struct xtrace_memory_operand *memory =
        count ? pool_take(&reader->inventory->pool, count * sizeof *memory) : NULL;
    for (unsigned i = 0; i < count; i++) {
        memory[i] =
            i < op.memory_count ? op.memory[i] : (struct xtrace_memory_operand){.address_size = 8};
        take_operand(record, &memory[i]);
        accesses += memory[i].lanes ? memory[i].lanes : 1;
        cursor_require(record, !memory[i].lanes || (count == 1 && !op.repeats));
    }
    op.memory = memory;
    op.memory_count = count;
    cursor_require(record, accesses <= MOST_ACCESSES);
    take_mask(reader, record, &op);
    if (MAY_DEFINE(record, reader->encodings))
        ARRAY_PUSH(reader->encodings,
                   memcpy(pool_take(&reader->inventory->pool, sizeof op), &op, sizeof op));
}

const struct xtrace_insn *last_instruction(const struct code_reader *reader)
{
    size_t count = reader->instructions.count;

    return count ? reader->instructions.items[count - 1] : NULL;
}

void read_instruction(struct code_reader *reader, struct cursor *record)
{

    const struct xtrace_insn *last = last_instruction(reader);
    struct xtrace_insn *insn = pool_take(&reader->inventory->pool, sizeof *insn);
    uint64_t module = take_number(record);

    insn->module = DEFINED(record, reader->names.modules, module);
    insn->address = (last ? last->address + last->op->length : 0) + take_signed(record);
    insn->offset = insn->address + (last ? last->offset - last->address : 0) + take_signed(record);

    uint64_t encoding = take_number(record);
    encoding = (encoding ? encoding : reader->encodings.count) - 1;
    insn->op = DEFINED(record, reader->encodings, encoding);
    if (!MAY_DEFINE(record, reader->instructions))
        return;
    insn->number = reader->instructions.count;
    ARRAY_PUSH(reader->instructions, insn);
}

// The first of `count` words of the path's path records.
static uint16_t take_word(struct cursor *record, const struct path *path, unsigned count)
{
    uint64_t word = take_below(record, path->words);

    cursor_require(record, word && word + count <= path->words);
    return word;
}

static struct formula take_formula(struct cursor *record, const struct path *path, uint64_t base)
{
    struct formula formula = {0};
    unsigned terms = take_below(record, COUNT_OF(formula.word) + 1);

    for (unsigned i = 0; i < terms; i++) {
        formula.word[i] = take_word(record, path, 1);
        formula.scale[i] = take_below(record, UINT8_MAX + 1);
    }
    formula.offset = take_signed(record) + (terms ? 0 : base);
    return formula;
}

static void take_instr(struct cursor *record, struct path_draft *draft,
                       const struct xtrace_insn *insn)
{
    struct path *path = &draft->path;
    const struct xtrace_op *op = insn->op;
    uint64_t flags = take_below(record, 4 * PROBE_FENCE);
    struct path_instr instr = {
        .insn = insn, .first_access = path->access_count, .probes = flags >> 1, .taken = flags & 1};

    if (probe_words(instr.probes))
        instr.probed = take_word(record, path, probe_words(instr.probes));
    if (has_work(op))
        instr.work = take_word(record, path, op->repeats ? 2 : 1);
    if (op_is_indirect_branch(op))
        instr.target = take_word(record, path, 1);
    instr.rsp = take_formula(record, path, insn->address);
    for (unsigned operand = 0; operand < op->memory_count; operand++) {
        for (unsigned lane = 0; lane == 0 || lane < op->memory[operand].lanes; lane++)
            draft->accesses[path->access_count++] = (struct path_access){
                take_formula(record, path, insn->address), path->instr_count, operand, lane};
    }
    draft->instrs[path->instr_count++] = instr;
}

static void take_sources(struct cursor *record, struct path_draft *draft, bool has_values)
{
    struct path *path = &draft->path;

    for (struct source *source = draft->sources + 1; source < draft->sources + path->words;
         source++) {
        source->kind = take_below(record, (has_values ? SOURCE_RESULT : SOURCE_TARGET) + 1);
        source->instr = take_below(record, path->instr_count);
        source->which = take_below(record, has_values ? UINT8_MAX + 1 : MOST_ACCESSES);
        source->lane = take_below(record, has_values ? UINT8_MAX + 1 : MOST_ACCESSES);
    }
}

void read_path(struct code_reader *reader, struct cursor *record, struct model *model)
{
    struct path_draft *draft = &reader->draft;
    struct path *path = path_draft_begin(draft);
    uint64_t number = reader->instructions.count;

    path->unfinished = take_below(record, 2);
    path->words = take_below(record, MOST_WORDS + 1);

    unsigned instrs = take_below(record, MOST_INSTRS + 1);
    cursor_require(record, instrs && path->words > RSP_WORD);
    for (; path->instr_count < instrs; number++) {
        number += take_signed(record);

        const struct xtrace_insn *insn = DEFINED(record, reader->instructions, number);
        if (!insn)
            return;
        take_instr(record, draft, insn);
    }
    take_sources(record, draft, reader->has_values);
    for (unsigned i = 0; i < instrs; i++) {
        if (op_is_masked(draft->instrs[i].insn->op))
            draft->instrs[i].mask = take_word(record, path, 1);
    }
    if (reader->has_values)
        take_values(record, draft);
    if (MAY_DEFINE(record, model->tracks) &&
        cursor_require(record, !path->unfinished || draft->instrs[instrs - 1].work))
        model_add_path(model, path_draft_adopt(draft, &reader->inventory->paths));
}

void code_reader_finish(struct code_reader *reader)
{
    name_reader_finish(&reader->names);
    ARRAY_FINISH(reader->encodings);
    ARRAY_FINISH(reader->instructions);
}
