#include "recording/write_code.h"

#include "decode/op.h"
#include "recording/numbering.h"
#include "recording/value_records.h"

static void write_encoding(struct chunk_writer *chunk_writer, const struct xtrace_op *op)
{
    struct buffer *record = &chunk_writer->record;

    put_number(record, op->length);
    put_bytes(record, op->bytes, op->length);
    put_number(record, op->undecoded * ENCODING_UNDECODED | op->conditional * ENCODING_CONDITIONAL |
                           op->repeats * ENCODING_REPEATS);
    put_number(record, op->branch);
    if (op_is_direct_branch(op))
        put_signed(record, op->branch_displacement);
    put_number(record, op->memory_count);
    for (unsigned i = 0; i < op->memory_count; i++) {
        const struct xtrace_memory_operand *memory = &op->memory[i];

        put_number(record, memory->read * OPERAND_READ | memory->written * OPERAND_WRITTEN |
                               memory->prefetch * OPERAND_PREFETCH);
        put_number(record, memory->size);
        put_number(record, memory->lanes);
    }
    if (op_is_masked(op)) {
        put_number(record, op->mask.lanes);
        put_number(record, op->mask.access);
    }
    chunk_writer_define(chunk_writer, RECORD_ENCODING);
}

// One that has no `op` yet has no number in the run either.
uint32_t code_writer_number(const struct code_writer *writer, const struct xtrace_insn *insn)
{
    return insn->op && insn->number < writer->instructions.count
               ? writer->instructions.items[insn->number]
               : 0;
}

// Returns its number.
static uint64_t write_instruction(struct code_writer *writer, struct chunk_writer *chunk_writer,
                                  const struct xtrace_insn *insn)
{
    uint64_t encoding;

    while (writer->instructions.count <= insn->number)
        ARRAY_PUSH(writer->instructions, 0);
    if (writer->instructions.items[insn->number])
        return writer->instructions.items[insn->number] - 1;

    uint32_t number = writer->instruction_count++;
    writer->instructions.items[insn->number] = number + 1;

    uint64_t module = write_module(&writer->names, chunk_writer, insn->module);
    if (number_object(&writer->encodings, insn->op, &encoding))
        write_encoding(chunk_writer, insn->op);
    put_number(&chunk_writer->record, module);
    put_signed(&chunk_writer->record, insn->address - writer->address);
    put_signed(&chunk_writer->record, insn->offset - insn->address - writer->displacement);
    put_number(&chunk_writer->record, encoding + 1 == writer->encodings.count ? 0 : encoding + 1);
    chunk_writer_define(chunk_writer, RECORD_INSTRUCTION);
    writer->address = insn->address + insn->op->length;
    writer->displacement = insn->offset - insn->address;
    write_lines(&writer->names, chunk_writer, insn);
    write_inlined(&writer->names, chunk_writer, insn);
    return number;
}

static void put_formula(struct buffer *record, const struct formula *formula, uint64_t base)
{
    unsigned terms = 0;

    for (size_t i = 0; i < COUNT_OF(formula->scale); i++)
        terms += formula->scale[i] != 0;
    put_number(record, terms);
    for (size_t i = 0; i < COUNT_OF(formula->scale); i++) {
        if (formula->scale[i]) {
            put_number(record, formula->word[i]);
            put_number(record, formula->scale[i]);
        }
    }
    put_signed(record, formula->offset - (terms ? 0 : base));
}

static void put_instr(struct buffer *record, const struct path *path, unsigned index)
{
    const struct path_instr *instr = &path->instrs[index];
    unsigned end = index + 1 < path->instr_count ? instr[1].first_access : path->access_count;

    put_number(record, instr->probes << 1 | instr->taken);
    if (instr->probes & ~PROBE_FENCE)
        put_number(record, instr->probed);
    if (has_work(instr->insn->op))
        put_number(record, instr->work);
    if (op_is_indirect_branch(instr->insn->op))
        put_number(record, instr->target);
    put_formula(record, &instr->rsp, instr->insn->address);
    for (unsigned i = instr->first_access; i < end; i++)
        put_formula(record, &path->accesses[i].address, instr->insn->address);
}

void write_path(struct code_writer *writer, struct chunk_writer *chunk_writer,
                const struct path *path)
{
    struct buffer *record = &chunk_writer->record;
    uint64_t numbers[MOST_INSTRS];

    for (unsigned i = 0; i < path->instr_count; i++)
        numbers[i] = write_instruction(writer, chunk_writer, path->instrs[i].insn);

    put_number(record, path->unfinished);
    put_number(record, path->words);
    put_number(record, path->instr_count);
    for (unsigned i = 0; i < path->instr_count; i++) {
        put_signed(record, numbers[i] - (i ? numbers[i - 1] + 1 : writer->instruction_count));
        put_instr(record, path, i);
    }
    for (const struct source *source = path->sources + 1; source < path->sources + path->words;
         source++) {
        put_number(record, source->kind);
        put_number(record, source->instr);
        put_number(record, source->which);
        put_number(record, source->lane);
    }
    for (unsigned i = 0; i < path->instr_count; i++) {
        if (op_is_masked(path->instrs[i].insn->op))
            put_number(record, path->instrs[i].mask);
    }
    if (writer->has_values)
        put_values(record, path);
    chunk_writer_define(chunk_writer, RECORD_PATH);
    record_encoder_add_path(&chunk_writer->record_encoder, path);

    if (chunk_writer->record_encoder.model.tracks.count > MOST_DEFINITIONS ||
        writer->instruction_count > MOST_DEFINITIONS)
        chunk_writer_refuse(chunk_writer, "so much code");
}

void code_writer_finish(struct code_writer *writer)
{
    name_writer_finish(&writer->names);
    map_finish(&writer->encodings);
    ARRAY_FINISH(writer->instructions);
}
