#include "engine/cache/runtime/settle.h"

#include "engine/cache/runtime/count_reader.h"
#include "engine/cache/translate/recording_code.h"
#include "engine/task/tally.h"

static void arrive_at(struct thread *thread, uint64_t key)
{
    const struct context_memory *memory = thread->context->memory;

    thread->regs.rip = key_address(key);
    if (!key_is_past_syscall(key))
        return;

    struct code *call = space_fetch(thread->process->space, thread->regs.rip);
    if (call) {
        tally_cached(thread, call, &(struct xtrace_tally){.executions = 1});
        path_log_syscall(thread, call, memory->syscall_number, memory->syscall_time);
    }
    thread->regs.rcx = thread->regs.rip += X86_SYSCALL_BYTES;
}

// Delivers the path record that an exit would have written here, from the values put aside so far.
static void deliver(struct thread *thread, const struct path *path)
{
    uint64_t *words = thread->context->memory->values;

    if (!path)
        return;
    words[0] = path->number;
    path_log_records(thread, words, path->words, path->is_timed);
}

static void pass_along(struct thread *thread, const struct fragment *fragment, unsigned done,
                       bool taken)
{
    count_reader_tally_part(thread, fragment, done, taken);
    deliver(thread, recorded_path(thread->context->cache, fragment, done, taken, false));
}

static void stop_inside(struct thread *thread, const struct fragment *fragment, unsigned done)
{
    pass_along(thread, fragment, done, done && fragment->instrs[done - 1].taken);
    thread->regs.rip = fragment_address(fragment, done);
}

// The branch has completed, but its target may not have been put aside yet.
static void note_target(struct context_memory *memory, const struct exit *exit, uint64_t target)
{
    if (exit->kind == EXIT_INDIRECT && exit->from->path)
        memory->values[exit->from->path->instrs[exit->done - 1].target] = target;
}

static void leave_by(struct thread *thread, const struct exit *exit, uint64_t target, bool recorded)
{
    thread->regs.rip = exit->kind == EXIT_INDIRECT ? target : exit->target;
    if (recorded)
        count_reader_tally_part(thread, exit->from, exit->done, exit->taken);
    else
        pass_along(thread, exit->from, exit->done, exit->taken);
}

static unsigned instrs_done_in_copy(const struct state_entry *state, uint32_t offset)
{
    unsigned done = state->done;

    for (uint32_t at = state->offset; at < offset; done++)
        at += state->fragment->instrs[done].code->template->size;
    return done;
}

static void stop_at_work(struct thread *thread, const struct fragment *fragment, unsigned index,
                         bool completed)
{
    struct context_memory *memory = thread->context->memory;
    struct code *code = fragment->instrs[index].code;
    bool is_gather = code_shape(code)->kind == SHAPE_GATHER;
    uint64_t work = is_gather ? memory->before & ~thread_active_lanes(thread, code)
                              : memory->before - thread->regs.rcx;

    if (!work && !completed) {
        stop_inside(thread, fragment, index);
        return;
    }
    if (fragment->path) {
        uint64_t *words = &memory->values[fragment->path->instrs[index].work];

        words[0] = work;
        words[1] = work && (thread->regs.eflags & DIRECTION_FLAG);
    }
    count_reader_tally_part(thread, fragment, index + completed,
                            !completed && index && fragment->instrs[index - 1].taken);
    tally_cached(thread, code,
                 &(struct xtrace_tally){.rounds = is_gather ? 0 : work,
                                        .idle = !is_gather && !work,
                                        .lanes = is_gather ? __builtin_popcountl(work) : 0});
    deliver(thread, recorded_path(thread->context->cache, fragment, index + 1, false, !completed));
    thread->regs.rip = fragment_address(fragment, index + completed);
}

static void stop_requesting(struct thread *thread)
{
    const struct thread_context *context = thread->context;
    const struct exit *exit = cache_requested_exit(context->cache, context->memory->request);

    if (!exit)
        arrive_at(thread, context->memory->target);
    else if (exit_has_left(exit))
        arrive_at(thread, exit->target);
    else
        leave_by(thread, exit, exit->target, false);
}

// While the spilled registers are still ours.
static void mend_stack(struct thread *thread, enum stack_state state)
{
    struct user_regs_struct *regs = &thread->regs;

    if (state == STACK_RETURNING)
        regs->rsp = regs->rcx;
    else if (state != STACK_EXACT)
        memory_write(&thread->process->space->memory, regs->rsp,
                     state == STACK_CALLED ? &regs->r11 : &regs->rcx, sizeof(uint64_t));
}

void settle_at(struct thread *thread, const struct state_entry *state)
{
    struct context_memory *memory = thread->context->memory;
    uint32_t offset = thread->regs.rip - thread->context->cache->arena.address;

    uint64_t target = thread->regs.r11;

    mend_stack(thread, state->stack);
    for (unsigned reg = 0; reg < GENERAL_COUNT; reg++) {
        if (state->spilled & 1U << reg)
            *registers_general(&thread->regs, reg) = memory->spilled[reg];
    }
    switch ((enum state_kind)state->kind) {
    case STATE_BEFORE:
        stop_inside(thread, state->fragment, state->done);
        break;
    case STATE_COPIED:
        if (offset == state->offset)
            count_reader_undo_inline(thread->context, &state->fragment->instrs[state->done]);
        stop_inside(thread, state->fragment, instrs_done_in_copy(state, offset));
        break;
    case STATE_WORKING:
    case STATE_WORKED:
        stop_at_work(thread, state->fragment, state->done, state->kind == STATE_WORKED);
        break;
    case STATE_ARRIVING:
        arrive_at(thread, state->fragment->key);
        break;
    case STATE_LEAVING:
    case STATE_RECORDED:
        note_target(memory, state->exit, target);
        leave_by(thread, state->exit, target, state->kind == STATE_RECORDED);
        break;
    case STATE_LEFT:
        arrive_at(thread, state->exit->target);
        break;
    case STATE_LOOKING_UP:
        arrive_at(thread, target);
        break;
    case STATE_REQUESTING:
        stop_requesting(thread);
        break;
    case STATE_AT_SYSCALL:
    case STATE_SYSCALL_STOP:
        arrive_at(thread, memory->syscall_address);
        break;
    case STATE_PAST_SYSCALL:
        arrive_at(thread, memory->syscall_address | KEY_PAST_SYSCALL);
        break;
    case STATE_KINDS:
        break;
    }
    tally_flush(thread);
}
