#include "path/path_layout.h"

#include <assert.h>
#include <string.h>

#include "decode/idioms.h"
#include "decode/op.h"
#include "decode/registers.h"
#include "decode/shape.h"
#include "path/path_builder.h"

static void add_term(struct formula *formula, unsigned term, struct known value, unsigned scale)
{
    formula->word[term] = value.word;
    formula->scale[term] = scale;
    formula->offset += value.offset * scale;
}

static bool is_whole_register(xtrace_reg reg)
{
    return reg == XTRACE_REG_NONE || reg == REGISTER_RIP || reg < REGISTER_EAX;
}

static bool is_plain_sum(const struct xtrace_memory_operand *memory)
{
    return memory->address_size == sizeof(uint64_t) && !memory->bit_offset &&
           memory->segment != REGISTER_GS && is_whole_register(memory->base) &&
           (memory->lanes || is_whole_register(memory->index));
}

bool path_needs_evaluation(const struct xtrace_op *op)
{
    for (unsigned i = 0; i < op->memory_count; i++) {
        if (!is_plain_sum(&op->memory[i]))
            return true;
    }
    return false;
}

static struct formula formula_of(struct builder *builder, const struct xtrace_insn *insn,
                                 unsigned operand, unsigned lane)
{
    const struct xtrace_memory_operand *memory = &insn->op->memory[operand];
    struct formula formula = {.offset = memory->displacement};

    if (memory->lanes || !is_plain_sum(memory))
        return (struct formula){.word = {add_word(builder, SOURCE_ADDRESS, operand, lane)},
                                .scale = {1}};
    if (memory->base == REGISTER_RIP)
        formula.offset += insn->address + insn->op->length;
    else if (memory->base)
        add_term(&formula, 0, known_register(builder, memory->base - REGISTER_RAX), 1);
    if (memory->index)
        add_term(&formula, 1, known_register(builder, memory->index - REGISTER_RAX), memory->scale);
    if (memory->segment) {
        if (!builder->fs_base.word)
            builder->fs_base.word = add_word(builder, SOURCE_FS_BASE, 0, 0);
        add_term(&formula, 2, builder->fs_base, 1);
    }
    return formula;
}

static void add_accesses(struct builder *builder, const struct xtrace_insn *insn)
{
    struct path *path = &builder->path;

    for (unsigned operand = 0; operand < insn->op->memory_count; operand++) {
        for (unsigned lane = 0; lane == 0 || lane < insn->op->memory[operand].lanes; lane++)
            builder->layout->accesses[path->access_count++] = (struct path_access){
                formula_of(builder, insn, operand, lane), path->instr_count, operand, lane};
    }
}

static void add_probes(struct builder *builder, unsigned probes)
{
    if (probes & PROBE_ENTRY) {
        add_word(builder, SOURCE_REGISTER, RDI, 0);
        add_word(builder, SOURCE_REGISTER, RDX, 0);
        add_word(builder, SOURCE_CALLER, 0, 0);
    }
    if (probes & PROBE_RESULT)
        add_word(builder, SOURCE_REGISTER, RAX, 0);
    if (probes & PROBE_TIME)
        add_word(builder, SOURCE_TIME, 0, 0);
    if (probes & PROBE_SYSCALL) {
        add_word(builder, SOURCE_SYSCALL_NUMBER, 0, 0);
        add_word(builder, SOURCE_REGISTER, RSI, 0);
        add_word(builder, SOURCE_SYSCALL_TIME, 0, 0);
        add_word(builder, SOURCE_RETURN_TIME, 0, 0);
    }
}

static void follow_writes(struct builder *builder, const struct xtrace_op *op)
{
    if (op->branch == XTRACE_SYSCALL)
        builder->registers[RAX].word = 0;
    for (unsigned i = 0; i < op->write_count; i++) {
        const struct xtrace_register *written = xtrace_register(op->writes[i]);
        unsigned number = written->family - REGISTER_RAX;
        int64_t amount;

        if (written->kind != XTRACE_REGISTER_GENERAL)
            continue;
        if (idiom_moves_by_constant(op, number, &amount))
            builder->registers[number].offset += amount;
        else
            builder->registers[number].word = 0;
    }
}

static void add_instr(struct builder *builder, const struct path_instr *given, bool with_addresses)
{
    struct path *path = &builder->path;
    const struct xtrace_op *op = given->insn->op;
    struct path_instr instr = {.insn = given->insn,
                               .probes = given->probes,
                               .taken = given->taken,
                               .first_access = path->access_count};

    add_term(&instr.rsp, 0, known_register(builder, RSP), 1);
    if (with_addresses)
        add_accesses(builder, instr.insn);
    if (instr.probes & PROBE_CLOCK && !path->clock)
        path->clock = add_word(builder, SOURCE_CLOCK, 0, 0);
    if (probe_words(instr.probes))
        instr.probed = path->words;
    add_probes(builder, instr.probes);
    if (op_is_masked(op))
        instr.mask = add_word(builder, SOURCE_LANES, 0, 0);
    if (op_has_lanes(op))
        instr.work = add_word(builder, SOURCE_LANES, 0, 0);
    if (op->repeats)
        instr.work = add_word(builder, SOURCE_ROUNDS, 0, 0);
    if (op->repeats && with_addresses)
        add_word(builder, SOURCE_DOWNWARD, 0, 0);
    if (builder->layout->with_values)
        add_values(builder, &instr);
    else
        follow_writes(builder, op);
    if (op_is_indirect_branch(op))
        instr.target = add_word(builder, SOURCE_TARGET, 0, 0);
    path->is_probed |= instr.probes != 0;
    builder->layout->instrs[path->instr_count++] = instr;
}

struct path path_lay_out(struct path_layout *layout, const struct path_instr *instrs, size_t count,
                         bool with_addresses)
{
    struct builder builder = {
        .layout = layout,
        .path = {.words = 1,
                 .instrs = layout->instrs,
                 .accesses = layout->accesses,
                 .sources = layout->sources,
                 .values = layout->values},
    };

    assert(count <= PATH_MOST_INSTRS);
    for (size_t i = 0; i < count; i++)
        add_instr(&builder, &instrs[i], with_addresses);
    return builder.path;
}
