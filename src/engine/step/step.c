#include "engine/step/step.h"

#include "decode/op.h"
#include "engine/task/cpu_share.h"
#include "engine/task/observer.h"
#include "engine/task/path_log.h"
#include "engine/task/signals.h"
#include "engine/task/tally.h"
#include "util/message.h"

static bool has_own_trap_flag(const struct thread *thread)
{
    return thread->regs.eflags & TRAP_FLAG;
}

// The CPU holds back the trap after a load of ss, which would hide the next instruction from us.
// Loading the value that is there already, as programs do, changes nothing else.
static bool skip_load_of_ss(struct thread *thread, struct code *code)
{
    const struct xtrace_op *op = code_insn(code)->op;
    struct cpu_state cpu = registers_to_cpu_state(&thread->regs);
    uint16_t selector = cpu.general[shape_rm_register(code_shape(code), code->bytes)];

    if (op->memory_count && !memory_read(&thread->process->space->memory,
                                         evaluate_address(op, 0, 0, &cpu), &selector, 2))
        return false;
    if (selector != thread->regs.ss)
        return false;
    tally_step(thread, code, &(struct outcome){.completed = true});
    thread->regs.rip = code_next(code);
    thread->regs_changed = true;
    return true;
}

bool step_start(struct thread *thread, struct code *code)
{
    struct run *run = thread->process->run;
    const struct step_observer *observer = run->sink->observer;
    enum shape_kind kind = code ? code_shape(code)->kind : SHAPE_UNKNOWN;

    if (kind == SHAPE_LOAD_SS && skip_load_of_ss(thread, code))
        return false;
    if (kind == SHAPE_GATHER || (code && op_is_masked(code_insn(code)->op)))
        thread->lanes_before = thread_active_lanes(thread, code);
    thread->stepping = code;
    if (observer)
        observer->before(observer->user, thread);
    // In a repeatable run, no thread can learn its real affinity.
    cpu_share_step(&run->cpu_share, thread->tid,
                   run->repeat || (run->threads.count == 1 && !run->has_untraced));
    // A trap that is the program's own must meet the program's mask.
    signals_set_mask(thread, kind == SHAPE_TRAP || has_own_trap_flag(thread) ? MASK_EXPOSED
                                                                             : MASK_FOR_CODE);
    thread_run(thread, THREAD_STEPPING, PTRACE_SINGLESTEP, 0);
    return true;
}

static void hide_pushed_trap_flag(const struct thread *thread, uint64_t rsp)
{
    const struct memory *memory = &thread->process->space->memory;
    uint16_t flags;

    if (memory_read(memory, rsp, &flags, sizeof flags)) {
        flags &= ~TRAP_FLAG;
        memory_write(memory, rsp, &flags, sizeof flags);
    }
}

// The kernel emulates a few instructions (sgdt and its like, the vsyscall page) and raises no trap
// for them, so the step has gone on through the next.
static void count_hidden(struct thread *thread, uint64_t address,
                         const struct user_regs_struct *regs)
{
    uint64_t now = regs->rip;
    struct code *code = space_fetch(thread->process->space, address);

    if (code && (code_shape(code)->kind == SHAPE_PLAIN) == (code_next(code) == now)) {
        path_log_begin(thread, code);
        tally_step(
            thread, code,
            &(struct outcome){
                .completed = true, .taken = code_next(code) != now, .next = now, .regs = regs});
        return;
    }
    if (thread->process->run->complete)
        message_warning("a single step from %#llx ran more than one instruction, and not all of "
                        "them could be counted",
                        thread->regs.rip);
    thread->process->run->complete = false;
}

static struct outcome find_outcome(struct thread *thread, struct user_regs_struct now, bool trapped)
{
    struct code *code = thread->stepping;
    const struct xtrace_op *op = code_insn(code)->op;
    struct cpu_state before = registers_to_cpu_state(&thread->regs);
    struct outcome outcome = {.completed = now.rip != before.rip, .next = now.rip};

    // A trap can also come after one round, or after some of the lanes.
    if (op->repeats) {
        struct cpu_state after = registers_to_cpu_state(&now);

        outcome.rounds = evaluate_rounds_left(op, &before) - evaluate_rounds_left(op, &after);
    } else if (code_shape(code)->kind == SHAPE_GATHER) {
        uint64_t left = outcome.completed ? 0 : thread_active_lanes(thread, code);

        outcome.lanes = thread->lanes_before & ~left;
    } else {
        outcome.completed |= trapped; // a jump to itself
        outcome.taken = outcome.completed && evaluate_taken(op, &before);
        outcome.lanes = outcome.completed && op_is_masked(op) ? thread->lanes_before : 0;
    }
    return outcome;
}

static void count_step(struct thread *thread, const struct user_regs_struct *now, bool trapped)
{
    struct code *code = thread->stepping;

    if (!code) {
        if (now->rip != thread->regs.rip)
            count_hidden(thread, memory_word(&thread->process->space->memory, thread->regs.rsp),
                         now);
        return;
    }

    struct outcome outcome = find_outcome(thread, *now, trapped);
    enum shape_kind kind = code_shape(code)->kind;
    if (outcome.completed && kind == SHAPE_PUSH_FLAGS && !has_own_trap_flag(thread))
        hide_pushed_trap_flag(thread, now->rsp);
    outcome.regs = now;
    tally_step(thread, code, &outcome);
    if (outcome.completed && now->rip != code_next(code) &&
        (kind == SHAPE_PLAIN || kind == SHAPE_LOAD_SS))
        count_hidden(thread, code_next(code), now);
}

bool step_settle(struct thread *thread, const struct user_regs_struct *now, const siginfo_t *signal)
{
    const struct step_observer *observer = thread->process->run->sink->observer;
    enum shape_kind kind = thread->stepping ? code_shape(thread->stepping)->kind : SHAPE_UNKNOWN;
    bool trapped = signal && signal->si_signo == SIGTRAP && signal->si_code == TRAP_TRACE;
    bool programs_trap = has_own_trap_flag(thread) || kind == SHAPE_TRAP;
    uint64_t trap_flag = thread->regs.eflags & TRAP_FLAG;

    if (observer)
        observer->after(observer->user, thread, now, trapped);
    count_step(thread, now, trapped);
    if (kind == SHAPE_POP_FLAGS && now->rip != thread->regs.rip)
        trap_flag = now->eflags & TRAP_FLAG;

    // Once it has stepped a popf, the kernel shows our trap flag as if it were the program's.
    thread->regs = *now;
    thread->regs.eflags = (now->eflags & ~TRAP_FLAG) | trap_flag;
    thread->regs_changed = thread->regs.eflags != now->eflags;
    return trapped && !programs_trap;
}
