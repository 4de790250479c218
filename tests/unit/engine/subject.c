#include "subject.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../unit.h"
#include "engine/cache/runtime/cache.h"
#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/runtime/serve.h"
#include "engine/cache/translate/counting.h"
#include "engine/cache/translate/link.h"
#include "engine/code/virtual_time.h"
#include "engine/cpu/queries.h"
#include "engine/driver/control.h"
#include "engine/driver/release.h"
#include "engine/driver/syscalls.h"
#include "engine/task/path_log.h"
#include "target/stop.h"

// The cache settles under the lowest mapping in the range for executables.
static const uint64_t places[PLACES] = {[NEAR] = 0x555554000000,
                                        [LOW] = 0x20000000,
                                        [FAR] = 0x545000000000,
                                        [WRITABLE] = 0x555554400000};

static void map_image(uint64_t address, bool writable)
{
    uint8_t *image = mmap((void *)address, IMAGE_BYTES, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

    if (image == MAP_FAILED)
        _exit(1);
    memcpy(image, snippet_image, IMAGE_BYTES);
    mprotect(image, CODE_BYTES, PROT_READ | PROT_EXEC | (writable ? PROT_WRITE : 0));
}

static _Noreturn void become_subject(void)
{
    for (int place = 0; place < PLACES; place++) {
        map_image(places[place], place == WRITABLE);
        map_image(places[place] + TWIN_DISTANCE, false);
    }
    raise(SIGSTOP);
    _exit(1);
}

static struct stop await_stop(void)
{
    struct stop stop;

    assert_true(stop_next(&stop, true));
    assert_true(stop.kind != STOP_EXITING && stop.kind != STOP_ENDED);
    return stop;
}

// Steps are quicker on one CPU, and there nobody waits for an answer unless told to.
static void keep_to_one_cpu(void)
{
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    assert_int_equal(sched_setaffinity(0, sizeof cpus, &cpus), 0);
}

bool subject_init(struct subject *subject, enum detail detail, int64_t budget, bool with_models)
{
    int status;

    keep_to_one_cpu();

    pid_t pid = fork();
    if (pid == 0)
        become_subject();
    assert_true(waitpid(pid, &status, WUNTRACED) == pid && WIFSTOPPED(status));
    if (!tracee_seize(pid, true)) {
        kill(pid, SIGKILL);
        return false;
    }
    await_stop();

    *subject = (struct subject){.run = {.server = &subject->server}};
    subject->sink = digest_begin(&subject->digest, detail);
    subject->sink.inventory = &test_inventory;
    if (with_models)
        model_digest_init(subject->digest.models = &subject->models, &subject->sink);
    run_set_sink(&subject->run, &subject->sink);
    subject->run.codes->is_repeatable = budget;
    subject->budget = budget;
    subject->run.codes->isa = budget ? ISA_NO_LEVEL : ISA_HOST;
    subject->thread =
        thread_create(process_create(&subject->run, pid, space_create(&subject->run, pid)), pid);
    assert_int_equal(thread_settle(subject->thread, NULL), SETTLED);
    subject->first_regs = subject->thread->regs;
    return true;
}

void subject_finish(struct subject *subject)
{
    pid_t pid = subject->thread->tid;

    release_forget(subject->thread);
    run_finish(&subject->run);
    server_finish(&subject->server);
    model_digest_finish(&subject->models);
    kill(pid, SIGKILL);
    for (struct stop stop; stop_next(&stop, true);)
        tracee_resume(pid, PTRACE_CONT, 0);
}

void subject_rewind(struct subject *subject, const struct snippet *snippet)
{
    struct thread *thread = subject->thread;
    struct user_regs_struct *regs = &thread->regs;

    subject->image = places[snippet->place];
    subject->ended = false;
    digest_begin(&subject->digest, subject->digest.detail);
    subject->digest.has_virtual_times = subject->run.codes->is_repeatable;
    thread->budget =
        (struct budget){.end = VIRTUAL_START + subject->budget, .left = subject->budget};
    if (subject->digest.models)
        model_digest_reset(&subject->models);
    thread->path_log.clock = 0;
    assert_true(
        memory_write(&thread->process->space->memory, subject->image, snippet_image, IMAGE_BYTES));

    *regs = subject->first_regs;
    for (unsigned reg = 0; reg < GENERAL_COUNT; reg++)
        *registers_general(regs, reg) = 0x0101010101010101U * (reg + 1);
    regs->rip = subject->image + snippet->offset;
    regs->rbx = subject->image + CODE_BYTES;
    regs->rsp = subject->image + IMAGE_BYTES;
    regs->orig_rax = -1;
    thread->regs_changed = true;
    thread->step_next = false;
}

void subject_take_state(struct subject *subject, struct state *state)
{
    struct thread *thread = subject->thread;

    cache_retire(thread);
    path_log_flush(thread);
    state->digest = subject->digest;
    state->virtual_time = thread_virtual_time(thread);
    if (subject->digest.models)
        state->digest.records = model_digest_hash(&subject->models);
    if (subject->sink.wants_clock)
        assert_int_equal(thread->path_log.clock + subject->digest.recorded,
                         subject->digest.progress.instructions);
    state->regs = thread->regs;
    state->regs.orig_rax = 0;
    state->regs.eflags &= ~RESUME_FLAG;
    assert_true(tracee_get_vectors(thread->tid, &state->vectors));
    assert_true(
        memory_read(&thread->process->space->memory, subject->image, state->image, IMAGE_BYTES));
}

static void settle_for(struct subject *subject, siginfo_t *signal)
{
    enum settling settling = thread_settle(subject->thread, signal);

    assert_int_not_equal(settling, SETTLING_FAILED);
    subject->ended = signal && settling == SETTLED;
}

void subject_resume(struct subject *subject, bool use_cache)
{
    struct thread *thread = subject->thread;
    siginfo_t signal;

    // The driver would go straight on to the next instruction, and hide the state in between.
    struct code *code = space_fetch(thread->process->space, thread->regs.rip);
    if (!use_cache && code && code_shape(code)->query) {
        cache_update_time(thread);
        path_log_begin(thread, code);
        if (queries_answer(thread, code))
            return;
    }

    subject->run.use_cache = use_cache;
    thread_resume(thread);

    enum stop_kind kind = await_stop().kind;
    if (kind == STOP_SYSCALL) {
        assert_true(thread_fetch_registers(thread));
        syscall_entered(thread);
        assert_int_equal(await_stop().kind, STOP_SYSCALL);
        assert_true(thread_fetch_registers(thread));
        syscall_returned(thread);
    } else {
        assert_true(tracee_get_signal(thread->tid, &signal));
        settle_for(subject, kind == STOP_SIGNAL ? &signal : NULL);
    }
}

// The weights are steep, so that an exit taken less often than another seems hardly ever taken.
static void weigh_exits(struct fragment *fragment, const uint64_t *count_slots)
{
    enum { BITS_PER_RUN = 7, VOTES = 8 };
    uint64_t runs[MOST_EXITS];

    inline_count_read(fragment, count_slots, runs);
    for (unsigned i = 0; i < fragment->exit_count; i++) {
        struct exit *exit = &fragment->exits[i];

        if (!runs[i])
            continue;
        exit->weight = INT64_C(1) << BITS_PER_RUN * runs[i];
        if (exit_is_sampled(exit)) {
            exit->target = count_slots[exit->count_slot + 1];
            exit->votes = VOTES;
        }
    }
}

unsigned subject_make_hot(struct subject *subject, const struct snippet *snippet)
{
    ARRAY(struct fragment *) fragments = {0};
    unsigned promoted = 0;

    subject_rewind(subject, snippet);
    while (!subject->ended)
        subject_resume(subject, true);

    struct thread_context *context = subject->thread->context;
    MAP_FOR_EACH(entry, &context->cache->translator.fragments) {
        weigh_exits(entry->value, context->memory->count_slots);
        ARRAY_PUSH(fragments, entry->value);
    }
    ARRAY_FOR_EACH(fragment, fragments) {
        link_promote(&context->cache->translator, *fragment);
        promoted += map_get(&context->cache->translator.fragments, (*fragment)->key) != *fragment;
    }
    ARRAY_FINISH(fragments);
    cache_retire(subject->thread);
    return promoted;
}

// What the last run left there is just what this one is about to store, and would hide a state map
// entry that relies on it too early.
static void spoil_scratch(struct context_memory *memory, uint16_t spilled)
{
    enum { SPOILT = 0x5a, VALUES = 128 };

    for (unsigned reg = 0; reg < GENERAL_COUNT; reg++) {
        if (!(spilled & 1U << reg))
            memory->spilled[reg] = SPOILT;
    }
    memset(memory->values, SPOILT, VALUES * sizeof *memory->values);
    memory->target = memory->before = memory->syscall_address = memory->syscall_number = SPOILT;
    memory->request = SPOILT;
    memory->model_moved = SPOILT;
    memset(memory->model_stack, SPOILT, sizeof memory->model_stack);
}

// Runs one instruction of translated code. False if it raised a signal.
static bool step_translated(const struct thread *thread, uint64_t rip, siginfo_t *signal)
{
    uint8_t bytes[2];

    // Stepping a system call would leave the trap flag in r11.
    if (memory_read(&thread->process->space->memory, rip, bytes, sizeof bytes) &&
        !memcmp(bytes, "\x0f\x05", sizeof bytes)) {
        for (int end = 0; end < 2; end++) {
            tracee_resume(thread->tid, PTRACE_SYSCALL, 0);
            assert_int_equal(await_stop().kind, STOP_SYSCALL);
        }
        return true;
    }
    tracee_resume(thread->tid, PTRACE_SINGLESTEP, 0);
    await_stop();
    assert_true(tracee_get_signal(thread->tid, signal));
    return signal->si_signo == SIGTRAP && signal->si_code == TRAP_TRACE;
}

// For a thread that is prepared for the cache. Returns how many of the instructions are left.
static unsigned run_stretch(struct subject *subject, unsigned instructions, bool answered)
{
    struct thread *thread = subject->thread;
    struct user_regs_struct now = thread->regs;
    siginfo_t signal;
    bool quiet = true;

    spoil_scratch(thread->context->memory,
                  arena_find_state(&thread->context->cache->translator.arena, now.rip)->spilled);
    serve_announce(&subject->server, answered);
    tracee_set_registers(thread->tid, &now);
    thread->regs_changed = false;
    thread->activity = THREAD_IN_CACHE;
    for (; instructions && quiet; instructions--) {
        serve_poll(&subject->server);
        quiet = step_translated(thread, now.rip, &signal);
        assert_true(tracee_get_registers(thread->tid, &now));
    }

    const struct state_entry *state =
        arena_find_state(&thread->context->cache->translator.arena, now.rip);
    assert_non_null(state);
    subject->states_met |= 1U << state->kind;
    settle_for(subject, quiet ? NULL : &signal);
    return instructions;
}

void subject_run_translated(struct subject *subject, unsigned instructions, bool answered)
{
    do {
        if (subject->thread->step_next || !cache_prepare(subject->thread))
            subject_resume(subject, false);
        else
            instructions = run_stretch(subject, instructions, answered);
    } while (instructions && !subject->ended);
}
