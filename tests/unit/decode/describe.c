#include "describe.h"

#include <inttypes.h>
#include <stdio.h>

#include "util/alloc.h"

static const char *name_of(xtrace_reg reg)
{
    return xtrace_register(reg)->name;
}

static void print_signed(FILE *out, int64_t value)
{
    fprintf(out, "%c0x%" PRIx64, value < 0 ? '-' : '+',
            value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static void print_registers(FILE *out, const xtrace_reg *list, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        fprintf(out, " %s", name_of(list[i]));
}

static void print_memory(FILE *out, const struct xtrace_memory_operand *memory)
{
    fprintf(out, "; %s%s%s%" PRIu32 " ", memory->read ? "r" : "", memory->written ? "w" : "",
            memory->prefetch ? "p" : "", memory->size);
    if (memory->segment)
        fprintf(out, "%s:", name_of(memory->segment));
    fprintf(out, "[%s", memory->base ? name_of(memory->base) : "");
    if (memory->index)
        fprintf(out, "+%s*%u", name_of(memory->index), memory->scale);
    if (memory->displacement)
        print_signed(out, memory->displacement);
    fputs(memory->address_size == 8 ? "]" : "]32", out);
    if (memory->bit_offset)
        fprintf(out, " bit %s", name_of(memory->bit_offset));
    if (memory->lanes)
        fprintf(out, " %u lanes by %u if %s", memory->lanes, memory->index_size,
                name_of(memory->mask));
}

const char *describe(const struct xtrace_op *op, char text[DESCRIPTION_SIZE])
{
    static const char *const classes[] = {
        [XTRACE_CALL] = "call",       [XTRACE_INDIRECT_CALL] = "indirect call",
        [XTRACE_BRANCH] = "branch",   [XTRACE_INDIRECT_BRANCH] = "indirect branch",
        [XTRACE_SYSCALL] = "syscall", [XTRACE_RETURN] = "return",
    };
    FILE *out = must_have(fmemopen(text, DESCRIPTION_SIZE, "w"));

    fprintf(out, "%s:", op->mnemonic);
    print_registers(out, op->reads, op->read_count);
    fputs(" ->", out);
    print_registers(out, op->writes, op->write_count);
    for (unsigned i = 0; i < op->memory_count; i++)
        print_memory(out, &op->memory[i]);
    if (op->branch)
        fprintf(out, "; %s%s", op->conditional ? "conditional " : "", classes[op->branch]);
    if (op->branch_displacement)
        print_signed(out, op->branch_displacement);
    if (op->repeats)
        fputs("; rep", out);
    fclose(out);
    return text;
}
