#include "engine/cpu/queries.h"

#include "decode/registers.h"
#include "engine/cpu/cpu_model.h"
#include "engine/task/tally.h"
#include "util/random.h"

static void complete(struct thread *thread, struct code *code)
{
    tally_step(thread, code, &(struct outcome){.completed = true, .next = code_next(code)});
    thread->regs.rip = code_next(code);
    thread->regs.orig_rax = -1;
    thread->regs_changed = true;
}

static void answer_cpuid(struct user_regs_struct *regs, enum isa_level level)
{
    struct cpuid_answer answer = cpu_model_cpuid(level, regs->rax, regs->rcx);

    regs->rax = answer.eax;
    regs->rbx = answer.ebx;
    regs->rcx = answer.ecx;
    regs->rdx = answer.edx;
}

// The CPU saves all that eax asks for and the host has, which may not fit the model's area.
static void cut_components(struct thread *thread, struct code *code, enum isa_level level)
{
    const struct xtrace_memory_operand *area = code_insn(code)->op->memory;

    if (area->base == REGISTER_RAX || area->index == REGISTER_RAX)
        return;
    thread->cut_components = thread->regs.rax & ~cpu_model_components(level);
    thread->regs.rax ^= thread->cut_components;
    thread->regs_changed = true;
}

static void answer_random(struct thread *thread, struct code *code)
{
    enum { CARRY_FLAG = 1, ARITHMETIC_FLAGS = 0x8d5, REX_W = 8 };
    const struct shape *shape = code_shape(code);
    unsigned long long *result =
        registers_general(&thread->regs, shape_rm_register(shape, code->bytes));
    uint64_t word = random_next(&thread->process->run->random_state);

    if (shape->rex & REX_W)
        *result = word;
    else if (memchr(code->bytes, 0x66, shape->modrm_at))
        *result = (*result & ~(uint64_t)UINT16_MAX) | (uint16_t)word;
    else
        *result = (uint32_t)word;
    thread->regs.eflags = (thread->regs.eflags & ~(uint64_t)ARITHMETIC_FLAGS) | CARRY_FLAG;
}

// Every thread is on CPU 0, as no two run at once.
static bool answer_repeatably(struct thread *thread, struct code *code)
{
    const struct shape *shape = code_shape(code);

    switch (shape->query) {
    case QUERY_RDTSCP:
        thread->regs.rcx = 0;
        __attribute__((fallthrough));
    case QUERY_RDTSC:
        thread->regs.rax = (uint32_t)thread_virtual_time(thread);
        thread->regs.rdx = thread_virtual_time(thread) >> 32;
        return true;
    case QUERY_RDPID:
        *registers_general(&thread->regs, shape_rm_register(shape, code->bytes)) = 0;
        return true;
    case QUERY_RANDOM:
        answer_random(thread, code);
        return true;
    default:
        return false;
    }
}

bool queries_answer(struct thread *thread, struct code *code)
{
    struct run *run = thread->process->run;
    enum isa_level level = run->codes->isa;

    if (!level)
        return false;
    if (code_is_newly_beyond(code)) {
        ARRAY_PUSH(run->beyond, *code_insn(code));
        code->is_listed_beyond = true;
    }

    switch (code_shape(code)->query) {
    case QUERY_CPUID:
        answer_cpuid(&thread->regs, level);
        break;
    case QUERY_XGETBV:
        if ((uint32_t)thread->regs.rcx > 1) // it faults
            return false;
        thread->regs.rax = cpu_model_components(level);
        thread->regs.rdx = 0;
        break;
    case QUERY_XSAVE:
        cut_components(thread, code, level);
        return false;
    default:
        if (!run->codes->is_repeatable || !answer_repeatably(thread, code))
            return false;
    }
    complete(thread, code);
    return true;
}

void queries_after_step(struct thread *thread)
{
    thread->regs.rax |= thread->cut_components;
    thread->regs_changed |= thread->cut_components != 0;
    thread->cut_components = 0;
}
