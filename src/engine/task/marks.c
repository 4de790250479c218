#include "engine/task/marks.h"

#include <string.h>

#include "engine/task/path_log.h"
#include "engine/task/tally.h"
#include "util/message.h"

static const char request_bytes[REQUEST_BYTES + 1] = "\x48\xc1\xc7\x03"
                                                     "\x48\xc1\xc7\x0d"
                                                     "\x48\xc1\xc7\x3d"
                                                     "\x48\xc1\xc7\x33"
                                                     "\x48\x87\xdb";
enum { ROTATION_BYTES = 4, CARRY_FLAG = 1 };

static bool begins_request(const struct space *space, const struct code *code)
{
    uint8_t bytes[REQUEST_BYTES];

    return memory_read(&space->memory, code->insn.address, bytes, sizeof bytes) &&
           !memcmp(bytes, request_bytes, sizeof bytes);
}

void marks_recognise(const struct space *space, struct code *code)
{
    struct run *run = space->run;

    if (!memcmp(code->bytes, request_bytes, ROTATION_BYTES)) {
        code->is_mark = (run->sink->answer || !run->noted_request) && begins_request(space, code);
        code->is_mark_once = !run->sink->answer;
    } else if (run->sink->wants_regions) {
        code->is_mark = region_mark_in(code->bytes);
        run->has_region_marks |= code->is_mark;
    }
}

bool marks_need_fence(const struct code *code)
{
    return code->is_mark && !code->is_mark_once && !code_region_mark(code);
}

static bool is_first_warning(bool *warned)
{
    bool is_first = !*warned;

    *warned = true;
    return is_first;
}

// Reads up to a zero byte or `length` bytes, into room for MARK_MOST_TEXT + 1.
static const char *read_text(const struct thread *thread, uint64_t address, uint64_t length,
                             char *text)
{
    enum { USUAL_BYTES = 128 };
    struct run *run = thread->process->run;
    const struct memory *memory = &thread->process->space->memory;
    size_t wanted = length <= MARK_MOST_TEXT ? length : MARK_MOST_TEXT + 1;
    size_t size =
        memory_read_some(memory, address, text, wanted < USUAL_BYTES ? wanted : USUAL_BYTES);

    if (size < wanted && !memchr(text, '\0', size))
        size = memory_read_some(memory, address, text, wanted);
    if (memchr(text, '\0', size))
        return text;
    if (size < wanted) {
        if (is_first_warning(&run->warned_of_name))
            message_warning("the name that a mark gives, at %#lx, cannot be read", address);
        return "[unreadable]";
    }
    if (size > MARK_MOST_TEXT && is_first_warning(&run->warned_of_name))
        message_warning("a mark's name is cut to its first %d bytes: %.40s...", MARK_MOST_TEXT,
                        text);
    text[size > MARK_MOST_TEXT ? MARK_MOST_TEXT : size] = '\0';
    return text;
}

// Counts an instruction that has no effect, and moves on to the next.
static void skip(struct thread *thread, struct code *code)
{
    path_log_begin(thread, code);
    tally_step(thread, code, &(struct outcome){.completed = true, .next = code_next(code)});
    thread->regs.rip = code_next(code);
    thread->regs.orig_rax = -1;
    thread->regs_changed = true;
}

static void pass_region_mark(struct thread *thread, struct code *code)
{
    enum region_mark kind = code_region_mark(code);
    char text[MARK_MOST_TEXT + 1];

    if (kind == ENDS_REGION)
        path_log_mark(thread, (struct mark){.kind = MARK_END});
    skip(thread, code);
    if (kind != ENDS_REGION)
        path_log_mark(thread, (struct mark){MARK_BEGIN, .text = read_text(thread, thread->regs.rdi,
                                                                          kind == BEGINS_WITH_BYTES
                                                                              ? thread->regs.rdx
                                                                              : UINT64_MAX,
                                                                          text)});
}

static void tell_of_request(struct thread *thread, const uint64_t *words)
{
    static const struct {
        enum request_code code;
        enum mark_kind kind;
    } marks[] = {
        {REQUEST_DUMP, MARK_DUMP},
        {REQUEST_ZERO, MARK_ZERO},
        {REQUEST_TOGGLE, MARK_TOGGLE},
        {REQUEST_START, MARK_START},
        {REQUEST_STOP, MARK_STOP},
        {REQUEST_CACHEGRIND_START, MARK_CACHEGRIND_START},
        {REQUEST_CACHEGRIND_STOP, MARK_CACHEGRIND_STOP},
    };
    char text[MARK_MOST_TEXT + 1];

    if (words[0] == REQUEST_LABELLED_DUMP)
        path_log_mark(thread, (struct mark){MARK_DUMP,
                                            .text = read_text(thread, words[1], UINT64_MAX, text)});
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (words[0] == marks[i].code)
            path_log_mark(thread, (struct mark){.kind = marks[i].kind});
    }
}

static void rotate_rdi(struct user_regs_struct *regs, unsigned bits)
{
    regs->rdi = regs->rdi << (bits & 63) | regs->rdi >> (-bits & 63);
    regs->eflags = (regs->eflags & ~CARRY_FLAG) | (regs->rdi & 1);
}

// The rotations add up to two whole turns, and leave only the carry behind.
static bool pass_request(struct thread *thread)
{
    const struct sink *sink = thread->process->run->sink;
    struct space *space = thread->process->space;
    struct client_request request = {thread->record, &space->memory, thread->regs.rip,
                                     .answer = thread->regs.rdx};
    struct code *codes[REQUEST_INSTRUCTIONS];

    for (size_t i = 0; i < REQUEST_INSTRUCTIONS; i++) {
        codes[i] = space_fetch(space, request.address + i * ROTATION_BYTES);
        if (!codes[i])
            return false;
    }
    if (!memory_read(&space->memory, thread->regs.rax, request.words, sizeof request.words))
        return false;
    path_log_flush(thread);
    sink->answer(sink->user, &request);
    for (size_t i = 0; i < REQUEST_INSTRUCTIONS; i++) {
        if (i + 1 < REQUEST_INSTRUCTIONS)
            rotate_rdi(&thread->regs, codes[i]->bytes[ROTATION_BYTES - 1]);
        skip(thread, codes[i]);
    }
    thread->regs.rdx = request.answer;
    tell_of_request(thread, request.words);
    return true;
}

bool marks_pass(struct thread *thread, struct code *code)
{
    struct run *run = thread->process->run;

    if (!code_region_mark(code) && !run->sink->obeys_requests &&
        is_first_warning(&run->noted_request))
        message_note("the program makes Valgrind's client requests, which --marks=valgrind obeys");
    if (code->is_mark_once)
        return false;
    // The program is owed a trap after each instruction.
    if (thread->regs.eflags & TRAP_FLAG) {
        if (is_first_warning(&run->warned_of_mark))
            message_warning("a mark is ignored, because the program has set the trap flag");
        run->complete = false;
        return false;
    }
    if (!code_region_mark(code))
        return pass_request(thread);
    pass_region_mark(thread, code);
    return true;
}
