#include "engine/driver/control.h"

#include "engine/cache/runtime/cache.h"
#include "engine/cache/runtime/serve.h"
#include "engine/code/virtual_time.h"
#include "engine/cpu/first_stack.h"
#include "engine/cpu/queries.h"
#include "engine/driver/areas.h"
#include "engine/driver/attach.h"
#include "engine/driver/other_tracers.h"
#include "engine/driver/release.h"
#include "engine/driver/restart.h"
#include "engine/driver/rseq.h"
#include "engine/driver/syscalls.h"
#include "engine/driver/vacate.h"
#include "engine/repeat/repeat.h"
#include "engine/step/step.h"
#include "engine/task/cpu_share.h"
#include "engine/task/marks.h"
#include "engine/task/path_log.h"
#include "engine/task/signals.h"
#include "util/message.h"

// The kernel may have moved rip back to restart a call, or away to a handler.
static void settle_outside_call(struct thread *thread, const struct user_regs_struct *now)
{
    if (thread->activity == THREAD_ENTERING_SYSCALL && !thread->call.code &&
        now->rip != thread->regs.rip) {
        thread->regs_changed = true; // back to before the restart, which counts nothing
        return;
    }
    if (thread->delivering)
        signals_fetch_mask(thread);
    if (thread->delivering && now->rsp != thread->regs.rsp)
        path_log_notice(thread, NOTICE_HANDLER, NULL, now->rsp);
    thread->delivering = false;
    thread->regs = *now;
    if (!thread_restart_is_pending(thread))
        thread->call = (struct system_call){0};
}

// The CPU refuses to branch to such an address. A copy finds out only once it has counted the
// branch, and no longer knows where that was.
static void check_branch_target(const struct thread *thread)
{
    enum { CANONICAL_BITS = 47 };
    int64_t high_bits = (int64_t)thread->regs.rip >> CANONICAL_BITS;

    // With five levels of page tables, a program can ask for higher addresses.
    if (high_bits == 0 || high_bits == -1 ||
        maps_find_code(&thread->process->space->memory.maps, thread->regs.rip))
        return;
    message_warning("a branch to %#llx was counted and faults at that address; the CPU, like "
                    "--engine=step, faults at the branch",
                    thread->regs.rip);
    thread->process->run->complete = false;
}

enum settling thread_settle(struct thread *thread, siginfo_t *signal)
{
    struct user_regs_struct now;
    bool ours = false;

    if (!tracee_get_registers(thread->tid, &now))
        return SETTLING_FAILED;
    if (thread->activity == THREAD_STEPPING) {
        ours = step_settle(thread, &now, signal);
        queries_after_step(thread);
    } else if (thread->activity == THREAD_IN_CACHE) {
        thread->regs = now;
        ours = cache_settle(thread, signal);
        restart_unless_handled(thread);
        check_branch_target(thread);
    } else {
        settle_outside_call(thread, &now);
    }
    thread->is_wanted = false;
    thread_set_activity(thread, THREAD_SETTLED);
    return ours ? SETTLED_WITHOUT_SIGNAL : SETTLED;
}

static bool is_syscall(const struct code *code)
{
    return code &&
           (code_shape(code)->kind == SHAPE_SYSCALL || code_shape(code)->kind == SHAPE_SYSCALL_32);
}

static void pass_through_pause(struct thread *thread)
{
    thread->must_pause = false;
    thread_interrupt(thread);
    thread_run(thread, THREAD_PAUSING, PTRACE_CONT, 0);
}

// False if the next instruction was carried out on the spot, with the thread still settled.
static bool run_next(struct thread *thread)
{
    struct run *run = thread->process->run;

    thread->hides_eintr = false;
    if (rseq_needs_steps(thread)) {
        thread->declined_for = DECLINE_RSEQ;
    } else if (run->use_cache && !thread->step_next && !thread->process->space->vacated &&
               cache_prepare(thread)) {
        thread_run(thread, THREAD_IN_CACHE, PTRACE_CONT, 0);
        return true;
    }
    thread->step_next = false;
    rseq_note_step(thread);

    struct code *code = space_fetch(thread->process->space, thread->regs.rip);
    if (code && (code_probes(code, run->sink) & PROBE_FENCE || marks_need_fence(code)))
        serve_drain(run->server);
    if (code && code->is_mark && marks_pass(thread, code))
        return false;
    if (is_syscall(code)) {
        syscall_read(thread, code);
        if (!other_tracers_make_way(thread) || rseq_holds_up_call(thread) ||
            !vacate_for_call(thread)) {
            pass_through_pause(thread);
            return true;
        }
    }
    if (code && reads_time_stamp(code))
        cache_update_time(thread);
    path_log_begin(thread, code);
    if (is_syscall(code)) {
        cpu_share_end(&run->cpu_share);
        return syscall_start(thread, code);
    }
    if (run->use_cache)
        stats_note_step(&run->stats, thread->declined_for, code);
    return !(code && queries_answer(thread, code)) && step_start(thread, code);
}

static void enter_image(struct thread *thread)
{
    const struct sink *sink = thread->process->run->sink;

    thread->is_at_entry = false;
    if (sink->follows && !sink->follows(sink->user, thread->record))
        release_begin(thread->process);
    else if (thread->repeat)
        repeat_enter_image(thread);
    else if (thread->process->run->codes->isa)
        first_stack_rewrite(thread, 0);
}

void thread_resume(struct thread *thread)
{
    struct process *process = thread->process;

    if (!thread->greeted)
        attach_greet(thread);
    if (thread->regs.cs != CODE_SEGMENT_64)
        release_for(process, "it runs 32-bit code");
    if (thread->is_at_entry && !process->leaving)
        enter_image(thread);
    if (!process->leaving)
        rseq_before_running(thread);
    if (thread->vacating && !vacate_cache(thread))
        thread->must_pause = true;
    if (process->leaving) {
        release_park(thread);
    } else if (!repeat_admit(thread)) {
        return; // until its turn comes
    } else if (thread->must_pause) {
        pass_through_pause(thread);
    } else if (thread_restart_is_pending(thread)) {
        syscall_restart(thread);
    } else {
        if (path_log_new_image(thread))
            areas_describe_image(thread);
        while (!run_next(thread) && repeat_admit(thread))
            continue;
    }
}
