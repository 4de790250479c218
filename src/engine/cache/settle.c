#include "engine/cache/settle.h"

#include "engine/account.h"
#include "engine/cache/harvest.h"
#include "engine/cache/record.h"

static void arrive_at(struct thread *thread, uint64_t key)
{
    const struct lane_memory *memory = thread->lane->memory;

    thread->regs.rip = key_address(key);
    if (!key_is_past_syscall(key))
        return;

    struct code *call = space_fetch(thread->process->space, thread->regs.rip);
    if (call) {
        account_tally(thread, call, &(struct xtrace_tally){.executions = 1});
        journal_call(thread, call, memory->syscall_number, memory->syscall_time);
    }
    thread->regs.rcx = thread->regs.rip += X86_SYSCALL_BYTES;
}

// Delivers the passage that an exit would have written here, from the values put aside so far.
static void deliver(struct thread *thread, const struct route *route)
{
    uint64_t *words = thread->lane->memory->values;

    if (!route)
        return;
    words[0] = route->number;
    journal_passages(thread, words, route->words, route->is_timed);
}

static void pass_along(struct thread *thread, const struct fragment *fragment, unsigned done,
                       bool taken)
{
    harvest_part(thread, fragment, done, taken);
    deliver(thread, record_route(thread->lane->cache, fragment, done, taken, false));
}

static void stop_inside(struct thread *thread, const struct fragment *fragment, unsigned done)
{
    pass_along(thread, fragment, done, done && fragment->legs[done - 1].taken);
    thread->regs.rip = fragment_address(fragment, done);
}

// The branch has completed, but its target may not have been put aside yet.
static void note_target(struct lane_memory *memory, const struct exit *exit, uint64_t target)
{
    if (exit->kind == EXIT_INDIRECT && exit->from->route)
        memory->values[exit->from->route->legs[exit->done - 1].target] = target;
}

static void leave_by(struct thread *thread, const struct exit *exit, uint64_t target, bool recorded)
{
    thread->regs.rip = exit->kind == EXIT_INDIRECT ? target : exit->target;
    if (recorded)
        harvest_part(thread, exit->from, exit->done, exit->taken);
    else
        pass_along(thread, exit->from, exit->done, exit->taken);
}

static unsigned legs_done_in_copy(const struct mark *mark, uint32_t offset)
{
    unsigned done = mark->done;

    for (uint32_t at = mark->offset; at < offset; done++)
        at += mark->fragment->legs[done].code->stencil->size;
    return done;
}

static void stop_at_work(struct thread *thread, const struct fragment *fragment, unsigned index,
                         bool completed)
{
    struct lane_memory *memory = thread->lane->memory;
    struct code *code = fragment->legs[index].code;
    bool is_gather = code_shape(code)->kind == SHAPE_GATHER;
    uint64_t work = is_gather ? memory->before & ~thread_active_lanes(thread, code)
                              : memory->before - thread->regs.rcx;

    if (!work && !completed) {
        stop_inside(thread, fragment, index);
        return;
    }
    if (fragment->route) {
        uint64_t *words = &memory->values[fragment->route->legs[index].work];

        words[0] = work;
        words[1] = work && (thread->regs.eflags & DIRECTION_FLAG);
    }
    harvest_part(thread, fragment, index + completed,
                 !completed && index && fragment->legs[index - 1].taken);
    account_tally(thread, code,
                  &(struct xtrace_tally){.rounds = is_gather ? 0 : work,
                                         .idle = !is_gather && !work,
                                         .lanes = is_gather ? __builtin_popcountl(work) : 0});
    deliver(thread, record_route(thread->lane->cache, fragment, index + 1, false, !completed));
    thread->regs.rip = fragment_address(fragment, index + completed);
}

static void stop_requesting(struct thread *thread)
{
    const struct lane *lane = thread->lane;
    const struct exit *exit = cache_requested_exit(lane->cache, lane->memory->request);

    if (!exit)
        arrive_at(thread, lane->memory->target);
    else if (exit_has_left(exit))
        arrive_at(thread, exit->target);
    else
        leave_by(thread, exit, exit->target, false);
}

// While the borrowed registers are still ours.
static void mend_stack(struct thread *thread, enum stack_state state)
{
    struct user_regs_struct *regs = &thread->regs;

    if (state == STACK_RETURNING)
        regs->rsp = regs->rcx;
    else if (state != STACK_EXACT)
        memory_write(&thread->process->space->memory, regs->rsp,
                     state == STACK_CALLED ? &regs->r11 : &regs->rcx, sizeof(uint64_t));
}

void settle_at(struct thread *thread, const struct mark *mark)
{
    struct lane_memory *memory = thread->lane->memory;
    uint32_t offset = thread->regs.rip - thread->lane->cache->arena.address;

    uint64_t target = thread->regs.r11;

    mend_stack(thread, mark->stack);
    for (unsigned reg = 0; reg < GENERAL_COUNT; reg++) {
        if (mark->saved & 1U << reg)
            *registers_general(&thread->regs, reg) = memory->saved[reg];
    }
    switch ((enum mark_kind)mark->kind) {
    case MARK_BEFORE:
        stop_inside(thread, mark->fragment, mark->done);
        break;
    case MARK_COPIED:
        if (offset == mark->offset)
            harvest_undo_meter(thread->lane, &mark->fragment->legs[mark->done]);
        stop_inside(thread, mark->fragment, legs_done_in_copy(mark, offset));
        break;
    case MARK_WORKING:
    case MARK_WORKED:
        stop_at_work(thread, mark->fragment, mark->done, mark->kind == MARK_WORKED);
        break;
    case MARK_ARRIVING:
        arrive_at(thread, mark->fragment->key);
        break;
    case MARK_LEAVING:
    case MARK_RECORDED:
        note_target(memory, mark->exit, target);
        leave_by(thread, mark->exit, target, mark->kind == MARK_RECORDED);
        break;
    case MARK_LEFT:
        arrive_at(thread, mark->exit->target);
        break;
    case MARK_LOOKING_UP:
        arrive_at(thread, target);
        break;
    case MARK_REQUESTING:
        stop_requesting(thread);
        break;
    case MARK_AT_SYSCALL:
    case MARK_SYSCALL_STOP:
        arrive_at(thread, memory->syscall_address);
        break;
    case MARK_PAST_SYSCALL:
        arrive_at(thread, memory->syscall_address | KEY_PAST_SYSCALL);
        break;
    case MARK_KINDS:
        break;
    }
    account_flush(thread);
}
