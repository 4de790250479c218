#include "engine/driver/backtrace.h"

#include <stdlib.h>

#include "engine/task/path_log.h"
#include "symbols/frame_rules.h"
#include "symbols/symbols.h"
#include "util/message.h"

enum { MOST_HANDLERS = 64 }; // only they can lead round in a ring

struct found_frame {
    uint64_t stack;   // where its return address lies
    uint64_t address; // in its function; 0 in a stub, which is none
    bool is_signal;   // it is the kernel's, and the frames before it are a handler's
};

typedef ARRAY(struct found_frame) frame_list;

static struct frame_registers registers_of(const struct user_regs_struct *regs)
{
    return (struct frame_registers){{regs->rax, regs->rdx, regs->rcx, regs->rbx, regs->rsi,
                                     regs->rdi, regs->rbp, regs->rsp, regs->r8, regs->r9, regs->r10,
                                     regs->r11, regs->r12, regs->r13, regs->r14, regs->r15,
                                     regs->rip}};
}

// Generated code has no unwind tables, but mostly keeps a frame pointer. So do the routines of its
// runtime that call it.
static enum unwinding follow_frame_pointer(struct frame_registers *registers,
                                           const struct memory *memory)
{
    uint64_t *values = registers->values, saved[2];
    const struct mapping *stack = maps_find(&memory->maps, values[FRAME_RSP]);

    if (!stack || values[FRAME_RBP] < values[FRAME_RSP] || values[FRAME_RBP] >= stack->end ||
        !memory_read(memory, values[FRAME_RBP], saved, sizeof saved))
        return UNWIND_FAILED;

    const struct mapping *caller = maps_find(&memory->maps, saved[1]);
    values[FRAME_RSP] = values[FRAME_RBP] + sizeof saved;
    values[FRAME_RBP] = saved[0];
    values[FRAME_RIP] = saved[1];
    return caller && caller->executable ? UNWOUND_CALL : UNWIND_FAILED;
}

// Lists the frames, the innermost first. Returns the place at which it has stopped short, if it
// has.
static struct xtrace_insn unwind(const struct thread *thread, frame_list *frames)
{
    const struct memory *memory = &thread->process->space->memory;
    struct frame_registers registers = registers_of(&thread->regs);
    struct xtrace_insn place = {0};
    enum unwinding last = UNWOUND_SIGNAL;
    bool is_in_runtime = false;

    for (unsigned handlers = 0; last != UNWOUND_ALL && handlers < MOST_HANDLERS;) {
        // A return address may lie past the end of the function that has made the call.
        uint64_t address = registers.values[FRAME_RIP] - (last == UNWOUND_CALL),
                 rsp = registers.values[FRAME_RSP];
        const struct mapping *code = maps_find(&memory->maps, address);

        if (!code || !code->executable)
            return place;
        place = (struct xtrace_insn){address, .module = code->module,
                                     .offset = address - code->start + code->offset};

        struct landing landing = symbols_landing(place.module, place.offset);
        last = symbols_unwind(place.module, place.offset, &registers, memory);
        is_in_runtime = last == UNWIND_FAILED && (is_in_runtime || landing.is_generated);
        if (is_in_runtime)
            last = follow_frame_pointer(&registers, memory);

        bool has_failed =
            last == UNWIND_FAILED || (last == UNWOUND_CALL && registers.values[FRAME_RSP] <= rsp);
        // An outermost frame may be placed too low: it then rises with rsp, until it returns.
        uint64_t stack =
            has_failed ? rsp
                       : (last == UNWOUND_SIGNAL ? rsp : registers.values[FRAME_RSP]) - sizeof rsp;

        ARRAY_PUSH(*frames, (struct found_frame){stack, landing.is_stub ? 0 : address,
                                                 last == UNWOUND_SIGNAL});
        if (has_failed)
            return place;
        handlers += last == UNWOUND_SIGNAL;
    }
    return last == UNWOUND_ALL ? (struct xtrace_insn){0} : place;
}

void backtrace_describe(struct thread *thread)
{
    struct run *run = thread->process->run;
    frame_list frames = {0};
    struct xtrace_insn last = unwind(thread, &frames);

    for (size_t i = frames.count; i--;) {
        if (frames.items[i].is_signal)
            path_log_notice(thread, NOTICE_HANDLER, NULL, frames.items[i].stack);
        else
            path_log_frame(thread, frames.items[i].stack, frames.items[i].address);
    }
    ARRAY_FINISH(frames);
    thread->path_log.owes_frames = false;
    if (last.module && !run->warned_of_frames) {
        char *place = symbols_describe(&last);

        run->warned_of_frames = true;
        message_note("the stack of thread %d cannot be unwound past %s, so its call stacks lack "
                     "the callers from before we attached",
                     thread->tid, place);
        free(place);
    }
}
