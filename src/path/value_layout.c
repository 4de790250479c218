// Which words the values of an instruction need. Whatever follows from other words needs none.
#include "decode/idioms.h"
#include "decode/moves.h"
#include "decode/op.h"
#include "path/path_builder.h"

static unsigned words_for(unsigned size)
{
    return (size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

static bool is_general(xtrace_reg reg)
{
    return xtrace_register(reg)->kind == XTRACE_REGISTER_GENERAL;
}

static unsigned general_number(xtrace_reg reg)
{
    return xtrace_register(reg)->family - REGISTER_RAX;
}

static bool has_value(xtrace_reg reg)
{
    enum xtrace_register_kind kind = xtrace_register(reg)->kind;

    return kind == XTRACE_REGISTER_GENERAL || kind == XTRACE_REGISTER_FLAGS ||
           kind == XTRACE_REGISTER_VECTOR || kind == XTRACE_REGISTER_MASK ||
           fxsave_offset(reg) >= 0;
}

// New words for that many bytes.
static struct path_value add_words(struct builder *builder, enum source_kind kind, unsigned which,
                                   unsigned size)
{
    struct path_value value = {.word = builder->path.words};

    for (unsigned word = 0; word < words_for(size); word++)
        add_word(builder, kind, which, word);
    return value;
}

static struct path_value part_of(struct known known, xtrace_reg reg)
{
    return (struct path_value){known.offset, known.word,
                               .skipped = reg >= REGISTER_AH && reg < REGISTER_AH + 4};
}

// A general register after the instruction, if that follows from what came before; or word 0.
static struct known predict(struct builder *builder, const struct xtrace_op *op, xtrace_reg reg)
{
    unsigned number = general_number(reg);
    xtrace_reg source = move_copies(op);
    int64_t amount;

    if (source && xtrace_register(source)->size == sizeof(uint64_t))
        return known_register(builder, general_number(source));
    if (move_is_near_branch(op))
        amount = number == RCX                 ? -1
                 : op->branch == XTRACE_RETURN ? (int64_t)idiom_bytes_popped(op)
                                               : -8;
    else if (!idiom_moves_by_constant(op, number, &amount))
        return (struct known){0};

    struct known before = known_register(builder, number);
    return (struct known){before.word, before.offset + amount};
}

// `after` is what is known of the general registers once the instruction has run.
static struct path_value register_value(struct builder *builder, const struct xtrace_op *op,
                                        xtrace_reg reg, struct known *after)
{
    uint64_t constant;

    if (!is_general(reg)) {
        struct path_value value =
            add_words(builder, SOURCE_RESULT, reg, xtrace_register(reg)->size);

        value.offset = reg == REGISTER_RFLAGS ? -(uint64_t)FIXED_FLAG : 0;
        return value;
    }

    struct known *known = &after[general_number(reg)];
    xtrace_reg source = move_copies(op);
    if (move_sets(op, &constant))
        return (struct path_value){.offset = constant};
    if (source && builder->registers[general_number(source)].word)
        return part_of(builder->registers[general_number(source)], source);
    if (!known->word)
        *known =
            (struct known){add_word(builder, SOURCE_RESULT, xtrace_register(reg)->family, 0), 0};
    return part_of(*known, reg);
}

static void add_value(struct builder *builder, struct path_value value, enum path_value_kind kind,
                      unsigned which, unsigned size)
{
    value.kind = kind;
    value.which = which;
    value.size = size;
    builder->layout->values[builder->path.value_count++] = value;
}

static void add_registers(struct builder *builder, const struct xtrace_op *op, struct known *after)
{
    for (unsigned i = 0; i < op->write_count; i++) {
        xtrace_reg reg = op->writes[i];

        if (reg > REGISTER_ST0 && reg < REGISTER_MM0)
            reg -= move_x87_pops(op);
        if (has_value(reg))
            add_value(builder, register_value(builder, op, reg, after), VALUE_REGISTER, reg,
                      xtrace_register(reg)->size);
    }
}

// Its registers have their values already.
static struct path_value read_value(struct builder *builder, const struct path_instr *instr,
                                    unsigned access, unsigned size)
{
    const struct xtrace_op *op = instr->insn->op;
    xtrace_reg loaded = move_loads(op);

    // What `movs` has read, it has written. That stays even where the source has been overwritten.
    if (op->repeats)
        return (struct path_value){
            .string = op->memory[op->memory_count - 1].written ? op->memory_count : access + 1};
    if (move_is_near_branch(op)) // the target is the next word
        return (struct path_value){.word = builder->path.words};
    for (unsigned i = instr->first_value; loaded && i < builder->path.value_count; i++) {
        if (builder->layout->values[i].kind == VALUE_REGISTER &&
            builder->layout->values[i].which == loaded)
            return builder->layout->values[i];
    }
    return add_words(builder, SOURCE_LOADED, access, size);
}

static struct path_value written_value(struct builder *builder, const struct xtrace_insn *insn,
                                       unsigned operand)
{
    const struct xtrace_op *op = insn->op;
    xtrace_reg stored = move_stores(op);
    uint64_t constant = insn->address + op->length;

    if (stored && is_general(stored))
        return part_of(known_register(builder, general_number(stored)), stored);
    if (stored)
        return add_words(builder, SOURCE_RESULT, stored, xtrace_register(stored)->size);
    if (op->repeats)
        return (struct path_value){.string = operand + 1};
    if (move_is_near_branch(op) || move_sets(op, &constant))
        return (struct path_value){.offset = constant};
    return add_words(builder, SOURCE_STORED, operand, op->memory[operand].size);
}

static void add_lanes(struct builder *builder, const struct path_instr *instr)
{
    const struct xtrace_memory_operand *memory = instr->insn->op->memory;
    struct path_value vector =
        memory->written ? written_value(builder, instr->insn, 0) : (struct path_value){0};

    for (unsigned lane = 0; lane < memory->lanes; lane++) {
        unsigned at = lane * memory->size;
        struct path_value part = {.word = vector.word + at / sizeof(uint64_t),
                                  .skipped = at % sizeof(uint64_t)};

        if (memory->read)
            add_value(builder, read_value(builder, instr, lane, memory->size), VALUE_READ, lane,
                      memory->size);
        if (memory->written)
            add_value(builder, part, VALUE_WRITTEN, lane, memory->size);
    }
}

static void add_operands(struct builder *builder, const struct path_instr *instr)
{
    const struct xtrace_op *op = instr->insn->op;

    for (unsigned i = 0; i < op->memory_count; i++) {
        unsigned size = op->memory[i].size;

        if (op->memory[i].read)
            add_value(builder, read_value(builder, instr, i, size), VALUE_READ, i, size);
        if (op->memory[i].written)
            add_value(builder, written_value(builder, instr->insn, i), VALUE_WRITTEN, i, size);
    }
}

void add_values(struct builder *builder, struct path_instr *instr)
{
    const struct xtrace_op *op = instr->insn->op;
    struct known after[GENERAL_COUNT] = {0};
    unsigned written = op->branch == XTRACE_SYSCALL ? 1U << RAX : 0;

    for (unsigned i = 0; i < op->write_count; i++) {
        if (is_general(op->writes[i])) {
            written |= 1U << general_number(op->writes[i]);
            after[general_number(op->writes[i])] = predict(builder, op, op->writes[i]);
        }
    }
    instr->first_value = builder->path.value_count;
    // A system call counts as it begins, and may never return.
    if (op->branch != XTRACE_SYSCALL)
        add_registers(builder, op, after);
    if (op_has_lanes(op))
        add_lanes(builder, instr);
    else
        add_operands(builder, instr);
    instr->value_count = builder->path.value_count - instr->first_value;
    for (; written; written &= written - 1)
        builder->registers[__builtin_ctz(written)] = after[__builtin_ctz(written)];
}

unsigned path_most_value_words(const struct xtrace_op *op)
{
    unsigned words = 0;

    for (unsigned i = 0; i < op->write_count; i++)
        words += has_value(op->writes[i]) ? words_for(xtrace_register(op->writes[i])->size) : 0;
    for (unsigned i = 0; i < op->memory_count; i++)
        words += 2 * words_for(op->memory[i].size) + 1;
    return words;
}
