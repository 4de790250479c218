#include "engine/task/value_log.h"

#include <string.h>

#include "decode/evaluate.h"
#include "decode/op.h"

enum { SMALLEST_PAGE = 4096 };

// What cannot be read is 0. A masked operand may begin in a page that is not mapped.
static void read_pages(const struct thread *thread, uint64_t address, void *bytes, size_t size)
{
    memset(bytes, 0, size);
    for (size_t done = 0; done < size;) {
        done += memory_read_some(&thread->process->space->memory, address + done,
                                 (char *)bytes + done, size - done);
        done += SMALLEST_PAGE - (address + done) % SMALLEST_PAGE;
    }
}

// Fills all the words of the access that begins at `word`.
static void take_access(const struct thread *thread, const struct path *path, unsigned word,
                        uint64_t *words)
{
    const struct source *source = &path->sources[word];
    const struct path_access *access = path_source_access(path, source);
    uint32_t size = path->instrs[source->instr].insn->op->memory[access->operand].size;

    words[word + (size - 1) / sizeof *words] = 0;
    read_pages(thread, formula_value(&access->address, words), &words[word], size);
}

void value_log_before(const struct thread *thread, const struct path *path, unsigned index,
                      uint64_t lanes, uint64_t *words)
{
    const struct xtrace_op *op = path->instrs[index].insn->op;

    for (unsigned word = 1; word < path->words; word++) {
        const struct source *source = &path->sources[word];

        if (source->instr != index || source->kind != SOURCE_LOADED || source->lane)
            continue;
        words[word] = 0;
        if (!op_has_lanes(op) || lanes >> source->which & 1)
            take_access(thread, path, word, words);
    }
}

// Fills all the words of a register.
static void take_register(pid_t tid, struct user_regs_struct *regs, xtrace_reg reg, uint64_t *words)
{
    const struct xtrace_register *about = xtrace_register(reg);
    struct vector_state vectors;
    struct user_fpregs_struct x87;

    memset(words, 0, (about->size + sizeof *words - 1) & -sizeof *words);
    if (about->kind == XTRACE_REGISTER_GENERAL)
        *words = *registers_general(regs, reg - REGISTER_RAX);
    else if (about->kind == XTRACE_REGISTER_FLAGS)
        *words = (regs->eflags & STATUS_FLAGS) | FIXED_FLAG;
    else if (about->kind == XTRACE_REGISTER_VECTOR && tracee_get_vectors(tid, &vectors))
        memcpy(words, vectors.zmm[register_vector_number(reg)], about->size);
    else if (about->kind == XTRACE_REGISTER_MASK && tracee_get_vectors(tid, &vectors))
        *words = vectors.k[reg - REGISTER_K0];
    else if (fxsave_offset(reg) >= 0 && tracee_get_x87(tid, &x87))
        memcpy(words, (const char *)&x87 + fxsave_offset(reg), about->size);
}

void value_log_after(const struct thread *thread, struct user_regs_struct regs,
                     const struct path *path, unsigned index, uint64_t *words)
{
    for (unsigned word = 1; word < path->words; word++) {
        const struct source *source = &path->sources[word];

        if (source->instr != index || source->lane)
            continue;
        if (source->kind == SOURCE_RESULT)
            take_register(thread->tid, &regs, source->which, &words[word]);
        else if (source->kind == SOURCE_STORED)
            take_access(thread, path, word, words);
    }
}

static void tell_of_string(const struct thread *thread, unsigned operand, uint64_t address,
                           uint64_t size)
{
    const struct sink *sink = thread->process->run->sink;
    uint8_t bytes[STRING_PART_BYTES];

    for (uint64_t done = 0; done < size; done += sizeof bytes) {
        struct string_part part = {operand, !done, address + done,
                                   size - done < sizeof bytes ? size - done : sizeof bytes, bytes};

        read_pages(thread, part.address, bytes, part.size);
        sink->notice(sink->user, &(struct notice){NOTICE_STRING, thread->record, .string = part});
    }
}

void value_log_strings(const struct thread *thread, const struct path *path, const uint64_t *words)
{
    const struct path_instr *last = &path->instrs[path->instr_count - 1];

    for (unsigned left = path_instr_strings(path, last); left; left &= left - 1) {
        unsigned operand = __builtin_ctz(left);
        uint64_t step = last->insn->op->memory[operand].size, size = words[last->work] * step;
        uint64_t first =
            formula_value(&path->accesses[last->first_access + operand].address, words);

        tell_of_string(thread, operand, words[last->work + 1] ? first + step - size : first, size);
    }
}
