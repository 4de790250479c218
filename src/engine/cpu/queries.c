#include "engine/cpu/queries.h"

#include "decode/registers.h"
#include "engine/cpu/cpu_model.h"
#include "engine/task/tally.h"

void queries_complete(struct thread *thread, struct code *code)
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
    const struct xtrace_memory_operand *area = code_record(code)->op->memory;

    if (area->base == REGISTER_RAX || area->index == REGISTER_RAX)
        return;
    thread->cut_components = thread->regs.rax & ~cpu_model_components(level);
    thread->regs.rax ^= thread->cut_components;
    thread->regs_changed = true;
}

bool queries_answer(struct thread *thread, struct code *code)
{
    struct run *run = thread->process->run;
    enum isa_level level = run->codes->isa;

    if (!level)
        return false;
    if (code_is_newly_beyond(code)) {
        ARRAY_PUSH(run->beyond, *code_record(code));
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
        return false;
    }
    queries_complete(thread, code);
    return true;
}

void queries_after_step(struct thread *thread)
{
    thread->regs.rax |= thread->cut_components;
    thread->regs_changed |= thread->cut_components != 0;
    thread->cut_components = 0;
}
