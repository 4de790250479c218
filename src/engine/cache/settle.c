#include "engine/cache/settle.h"

#include "engine/account.h"
#include "engine/cache/harvest.h"

enum {
    SYSCALL_LENGTH = 2
};

static void arrive_at(struct thread *thread, uint64_t key)
{
    thread->regs.rip = key_address(key);
    if (!key_is_after_call(key))
        return;

    struct code *call = space_fetch(thread->process->space, thread->regs.rip);
    if (call)
        account_tally(thread, call, &(struct xtrace_tally){.executions = 1});
    thread->regs.rcx = thread->regs.rip += SYSCALL_LENGTH;
}

static void stop_inside(struct thread *thread, const struct fragment *fragment, unsigned done)
{
    harvest_part(thread, fragment, done, done && fragment->legs[done - 1].taken);
    thread->regs.rip = fragment_address(fragment, done);
}

static void leave_by(struct thread *thread, const struct exit *exit, uint64_t target)
{
    harvest_part(thread, exit->from, exit->done, exit->taken);
    thread->regs.rip = target;
}

static unsigned legs_done_in_copy(const struct mark *mark, uint32_t offset)
{
    unsigned done = mark->done;

    for (uint32_t at = mark->offset; at < offset; done++)
        at += mark->fragment->legs[done].code->encoding->size;
    return done;
}

static void stop_at_work(struct thread *thread, const struct mark *mark)
{
    struct code *code = mark->fragment->legs[mark->done].code;
    uint64_t before = thread->lane->memory->before;
    bool completed = mark->kind == MARK_WORKED;
    struct xtrace_tally tally = {0};

    if (code_shape(code)->kind == SHAPE_GATHER) {
        tally.lanes = before - __builtin_popcount(thread_active_lanes(thread, code));
    } else {
        tally.rounds = before - thread->regs.rcx;
        tally.idle = completed && !before;
    }
    stop_inside(thread, mark->fragment, mark->done + completed);
    account_tally(thread, code, &tally);
}

static void stop_requesting(struct thread *thread)
{
    const struct lane *lane = thread->lane;
    const struct exit *exit = cache_requested_exit(lane->cache, lane->memory->request);

    if (!exit)
        arrive_at(thread, lane->memory->target);
    else if (exit->kind == EXIT_FINAL)
        arrive_at(thread, exit->target);
    else
        leave_by(thread, exit, exit->target);
}

void settle_at(struct thread *thread, const struct mark *mark)
{
    const struct lane_memory *memory = thread->lane->memory;
    uint32_t offset = thread->regs.rip - thread->lane->cache->arena.address;
    uint64_t rax = thread->regs.rax;

    for (unsigned reg = 0; reg < GENERAL_COUNT; reg++) {
        if (mark->saved & 1U << reg)
            *registers_general(&thread->regs, reg) = memory->saved[reg];
    }
    switch ((enum mark_kind)mark->kind) {
    case MARK_BEFORE:
        stop_inside(thread, mark->fragment, mark->done);
        break;
    case MARK_COPIED:
        stop_inside(thread, mark->fragment, legs_done_in_copy(mark, offset));
        break;
    case MARK_WORKING:
    case MARK_WORKED:
        stop_at_work(thread, mark);
        break;
    case MARK_DECLINED:
        arrive_at(thread, mark->fragment->key);
        break;
    case MARK_LEAVING:
        leave_by(thread, mark->exit, mark->exit->kind == EXIT_INDIRECT ? rax : mark->exit->target);
        break;
    case MARK_LEFT:
        arrive_at(thread, mark->exit->target);
        break;
    case MARK_TARGET_IN_RAX:
        arrive_at(thread, rax);
        break;
    case MARK_TARGET_IN_SLOT:
        arrive_at(thread, memory->target);
        break;
    case MARK_REQUESTING:
        stop_requesting(thread);
        break;
    case MARK_CALLING:
    case MARK_CALL_STOP:
        arrive_at(thread, memory->call_address);
        break;
    case MARK_CALLED:
        arrive_at(thread, memory->call_address | KEY_AFTER_CALL);
        break;
    case MARK_KINDS:
        break;
    }
}
