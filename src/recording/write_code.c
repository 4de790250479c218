#include "recording/write_code.h"

#include "decode/op.h"
#include "recording/numbering.h"

static void write_encoding(struct scribe *scribe, const struct xtrace_op *op)
{
    struct buffer *record = &scribe->record;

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
    scribe_define(scribe, RECORD_ENCODING);
}

// Returns its number.
static uint64_t write_instruction(struct code_writer *writer, struct scribe *scribe,
                                  const struct xtrace_insn *insn)
{
    uint64_t number, encoding;

    if (!number_object(&writer->instructions, insn, &number))
        return number;

    uint64_t module = write_module(&writer->names, scribe, insn->module);
    if (number_object(&writer->encodings, insn->op, &encoding))
        write_encoding(scribe, insn->op);
    put_number(&scribe->record, module);
    put_signed(&scribe->record, insn->address - writer->address);
    put_signed(&scribe->record, insn->offset - insn->address - writer->displacement);
    put_number(&scribe->record, encoding + 1 == writer->encodings.count ? 0 : encoding + 1);
    scribe_define(scribe, RECORD_INSTRUCTION);
    writer->address = insn->address + insn->op->length;
    writer->displacement = insn->offset - insn->address;
    write_lines(&writer->names, scribe, insn);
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

static void put_leg(struct buffer *record, const struct route *route, unsigned index)
{
    const struct route_leg *leg = &route->legs[index];
    unsigned end = index + 1 < route->leg_count ? leg[1].first_access : route->access_count;

    put_number(record, leg->probes << 1 | leg->taken);
    if (leg->probes & ~PROBE_FENCE)
        put_number(record, leg->probed);
    if (has_work(leg->insn->op))
        put_number(record, leg->work);
    if (op_is_indirect_branch(leg->insn->op))
        put_number(record, leg->target);
    put_formula(record, &leg->rsp, leg->insn->address);
    for (unsigned i = leg->first_access; i < end; i++)
        put_formula(record, &route->accesses[i].address, leg->insn->address);
}

void write_route(struct code_writer *writer, struct scribe *scribe, const struct route *route)
{
    struct buffer *record = &scribe->record;
    uint64_t numbers[MOST_LEGS];

    for (unsigned i = 0; i < route->leg_count; i++)
        numbers[i] = write_instruction(writer, scribe, route->legs[i].insn);

    put_number(record, route->unfinished);
    put_number(record, route->words);
    put_number(record, route->leg_count);
    for (unsigned i = 0; i < route->leg_count; i++) {
        put_signed(record, numbers[i] - (i ? numbers[i - 1] + 1 : writer->instructions.count));
        put_leg(record, route, i);
    }
    for (const struct source *source = route->sources + 1; source < route->sources + route->words;
         source++) {
        put_number(record, source->kind);
        put_number(record, source->leg);
        put_number(record, source->which);
        put_number(record, source->lane);
    }
    scribe_define(scribe, RECORD_ROUTE);
    squeezer_add_route(&scribe->squeezer, route);

    if (scribe->squeezer.model.tracks.count > MOST_DEFINITIONS ||
        writer->instructions.count > MOST_DEFINITIONS)
        scribe_refuse(scribe, "so much code");
}

void code_writer_finish(struct code_writer *writer)
{
    name_writer_finish(&writer->names);
    map_finish(&writer->encodings);
    map_finish(&writer->instructions);
}
