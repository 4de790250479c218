#include "engine/cache/runtime/settle.h"

#include "decode/masks.h"
#include "decode/shape.h"
#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/runtime/count_reader.h"
#include "engine/cache/runtime/span_log.h"
#include "engine/cache/runtime/thread_context.h"
#include "engine/cache/translate/context_layout.h"
#include "engine/cache/translate/fragment.h"
#include "engine/cache/translate/record_paths.h"
#include "engine/cache/translate/state_map.h"
#include "engine/cache/translate/translator.h"
#include "engine/cache/translate/x86.h"
#include "engine/code/code.h"
#include "engine/task/path_log.h"
#include "engine/task/tally.h"
#include "engine/task/task.h"
#include "engine/task/value_log.h"
#include "path/path.h"
#include "target/memory.h"
#include "target/tracee.h"
#include <limits.h>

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
// With no path, it advances the clock by the instructions that are `done`.
static void deliver(struct thread *thread, const struct path *path, unsigned done)
{
    uint64_t *words = thread->context->memory->values;

    if (!path) {
        thread->path_log.clock += done;
        return;
    }
    words[path->clock] = thread->path_log.clock;
    words[0] = path->number;
    value_log_strings(thread, path, words);
    path_log_records(thread, words, path->words, path->is_timed);
}

// Does what the instrumentation of an exit after `done` instructions would do, but for that which
// is `committed` already.
static void finish_exit(struct thread *thread, const struct fragment *fragment, unsigned done,
                        bool taken, unsigned committed)
{
    if (!(committed & 1U << INSTRUMENT_COUNT))
        count_reader_tally_part(thread, fragment, done, taken);
    if (!(committed & 1U << INSTRUMENT_SPANS))
        span_log_unchecked(thread, fragment, done);
    if (!(committed & (1U << INSTRUMENT_RECORD | 1U << INSTRUMENT_MODELS | 1U << INSTRUMENT_CLOCK)))
        deliver(thread,
                recorded_path(&thread->context->cache->translator, fragment, done, taken, false),
                done);
}

static void stop_inside(struct thread *thread, const struct fragment *fragment, unsigned done)
{
    finish_exit(thread, fragment, done, done && fragment->instrs[done - 1].taken, 0);
    thread->regs.rip = fragment_address(fragment, done);
}

// The branch has completed, but its target may not have been put aside yet.
static void note_target(struct context_memory *memory, const struct exit *exit, uint64_t target)
{
    if (exit->kind == EXIT_INDIRECT && exit->from->path)
        memory->values[exit->from->path->instrs[exit->done - 1].target] = target;
}

static void leave_by(struct thread *thread, const struct exit *exit, uint64_t target,
                     unsigned committed)
{
    thread->regs.rip = exit->kind == EXIT_INDIRECT ? target : exit->target;
    finish_exit(thread, exit->from, exit->done, exit->taken, committed);
}

static void take_results(struct thread *thread, const struct fragment *fragment, unsigned index)
{
    if (fragment->path && fragment->path->value_count)
        value_log_after(thread, thread->regs, fragment->path, index,
                        thread->context->memory->values);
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
    if (completed)
        take_results(thread, fragment, index);
    count_reader_tally_part(thread, fragment, index + completed,
                            !completed && index && fragment->instrs[index - 1].taken);
    tally_cached(thread, code,
                 &(struct xtrace_tally){.rounds = is_gather ? 0 : work,
                                        .idle = !is_gather && !work,
                                        .lanes = is_gather ? __builtin_popcountl(work) : 0});
    deliver(
        thread,
        recorded_path(&thread->context->cache->translator, fragment, index + 1, false, !completed),
        index + completed);
    thread->regs.rip = fragment_address(fragment, index + completed);
}

// A masked instruction has completed. Its lanes are in its path record, but not counted.
static void stop_past_mask(struct thread *thread, const struct fragment *fragment, unsigned index)
{
    struct xtrace_tally tally = {0};

    mask_count(thread->context->memory->before, &tally.active_lanes, &tally.empty_masks);
    tally_cached(thread, fragment->instrs[index].code, &tally);
    stop_inside(thread, fragment, index + 1);
}

static void stop_requesting(struct thread *thread)
{
    const struct thread_context *context = thread->context;
    const struct exit *exit =
        translator_requested_exit(&context->cache->translator, context->memory->request);

    if (context->memory->request == REQUEST_SYSCALL)
        arrive_at(thread, context->memory->syscall_address);
    else if (!exit)
        arrive_at(thread, context->memory->target);
    else if (exit_has_left(exit))
        arrive_at(thread, exit->target);
    else
        leave_by(thread, exit, exit->target, 0);
}

// Must run before the spilled registers are restored, since it reads our values in them.
static void mend_stack(struct thread *thread, enum stack_state state)
{
    struct user_regs_struct *regs = &thread->regs;

    if (state == STACK_RETURNING)
        regs->rsp = regs->rcx;
    else if (state != STACK_EXACT)
        memory_write(&thread->process->space->memory, regs->rsp,
                     state == STACK_CALLED ? &regs->r11 : &regs->rcx, sizeof(uint64_t));
}

// The low byte of the flags is in ah. For an overflow al is 1, or 128 half-way through restoring.
void settle_flags(struct user_regs_struct *regs, uint64_t saved)
{
    enum { LOW_FLAGS = 0xd5, OVERFLOW_FLAG = 0x800 };
    uint8_t low = saved, high = saved >> CHAR_BIT;

    regs->eflags &= ~(uint64_t)(LOW_FLAGS | OVERFLOW_FLAG);
    regs->eflags |= (high & LOW_FLAGS) | (low == 1 || low == 1 + INT8_MAX ? OVERFLOW_FLAG : 0);
}

void settle_at(struct thread *thread, const struct state_entry *state)
{
    struct context_memory *memory = thread->context->memory;
    uint32_t offset = thread->regs.rip - thread->context->cache->translator.arena.address;

    uint64_t target = thread->regs.r11;

    mend_stack(thread, state->stack);
    if (state->has_flags_in_rax)
        settle_flags(&thread->regs, thread->regs.rax);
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
        stop_inside(thread, state->fragment, state_instrs_done(state, offset));
        break;
    case STATE_WORKING:
    case STATE_WORKED:
        if (code_shape(state->fragment->instrs[state->done].code)->kind == SHAPE_PLAIN)
            stop_past_mask(thread, state->fragment, state->done);
        else
            stop_at_work(thread, state->fragment, state->done, state->kind == STATE_WORKED);
        break;
    case STATE_RAN:
        take_results(thread, state->fragment, state->done - 1);
        stop_inside(thread, state->fragment, state->done);
        break;
    case STATE_ARRIVING:
        arrive_at(thread, state->fragment->key);
        break;
    case STATE_LEAVING:

        note_target(memory, state->exit, target);
        leave_by(thread, state->exit, target, state->committed);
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
    case STATE_MODELLING: // model_state_finish has dealt with these two
    case STATE_CHECKING:
    case STATE_FILTERING: // and inline_filters_stop with this
    case STATE_KINDS:
        break;
    }
    tally_flush(thread);
}
