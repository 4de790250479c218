#include "engine/task/task.h"

#include <assert.h>
#include <string.h>

#include "engine/task/marks.h"
#include "symbols/generated/generated_names.h"
#include "target/procfs.h"
#include "util/pool.h"

void run_set_sink(struct run *run, const struct sink *sink)
{
    struct inventory *inventory = sink->inventory;

    run->sink = sink;
    run->codes = pool_take(&inventory->pool, sizeof *run->codes);
    run->codes->templates.decoder = &inventory->decoder;
    run->codes->may_collect = sink->retire;
}

void run_finish(struct run *run)
{
    map_finish(&run->threads);
    ARRAY_FINISH(run->beyond);
    template_sums_finish(&run->sums);
    stats_finish(&run->stats);
}

struct space *space_create(struct run *run, pid_t tid)
{
    struct memory memory;

    if (!memory_init(&memory, &run->sink->inventory->modules, tid))
        return NULL;
    return xmemdup(&(struct space){.run = run, .memory = memory}, sizeof(struct space));
}

struct code *space_intern(const struct space *space, const struct mapping *mapping,
                          uint64_t address, const uint8_t *bytes, size_t size)
{
    struct code *code =
        code_intern(space->run->codes, mapping->module, address - mapping->start + mapping->offset,
                    address, bytes, size);

    marks_recognise(space, code);
    if (space->names)
        generated_names_see(space->names, &code->insn, code->is_replacement);
    return code;
}

struct code *space_fetch(struct space *space, uint64_t address)
{
    const struct mapping *mapping = maps_find_code(&space->memory.maps, address);
    uint8_t bytes[XTRACE_MAX_LENGTH];
    size_t size = mapping ? memory_read_some(&space->memory, address, bytes, sizeof bytes) : 0;

    return size ? space_intern(space, mapping, address, bytes, size) : NULL;
}

struct process *process_create(struct run *run, pid_t pid, struct space *space)
{
    struct process *process = xcalloc(1, sizeof *process);

    process->run = run;
    process->record = pool_take(&run->sink->inventory->pool, sizeof *process->record);
    *process->record = (struct xtrace_process){.number = run->processes_seen++, .pid = pid};
    process_set_space(process, space);
    return process;
}

void process_set_space(struct process *process, struct space *space)
{
    struct space *old = process->space;

    process->space = space;
    if (space && space->users++)
        generated_names_share(space->names, process->record);
    else if (space)
        space->names = generated_names_begin(space->memory.maps.modules, process->record);
    if (old && --old->users == 0) {
        assert(!old->cache);
        generated_names_end(old->names);
        memory_finish(&old->memory);
        free(old->placement);
        free(old);
    }
}

static const char *const *read_arguments(struct pool *pool, pid_t tid)
{
    size_t size, count = 0;
    char *text = procfs_arguments(tid, &size);

    for (size_t i = 0; i < size; i++)
        count += !text[i];

    const char **arguments = pool_take(pool, (count + 1) * sizeof *arguments + size);
    const char *word = memcpy(arguments + count + 1, text, size);
    for (size_t i = 0; i < count; i++, word += strlen(word) + 1)
        arguments[i] = word;
    free(text);
    return count ? arguments : NULL;
}

void process_refresh(struct process *process, pid_t tid)
{
    struct thread_status status;
    char *path = procfs_executable(tid);

    process->record->path =
        strcpy(pool_take(&process->run->sink->inventory->pool, strlen(path) + 1), path);
    free(path);
    process->record->arguments = read_arguments(&process->run->sink->inventory->pool, tid);
    if (procfs_status(tid, &status)) {
        // Our own traps keep putting an ignored SIGTRAP back to its default.
        process->ignored =
            status.ignored | (process->ignored & ~status.caught & SIGNAL_BIT(SIGTRAP));
        process->caught = status.caught;
    }
}

struct thread *thread_create(struct process *process, pid_t tid)
{
    struct thread *thread = xcalloc(1, sizeof *thread);
    struct run *run = process->run;

    thread->tid = tid;
    thread->process = process;
    thread->activity = THREAD_PAUSING;
    thread->record = inventory_add_thread(
        run->sink->inventory, (struct xtrace_thread){run->threads_seen++, tid, process->record});
    // Should memory run out, it is in both or in neither.
    ARRAY_RESERVE(process->threads, process->threads.count + 1);
    map_put(&run->threads, tid, thread);
    ARRAY_PUSH(process->threads, thread);
    return thread;
}

void thread_destroy(struct thread *thread)
{
    struct process *process = thread->process;

    assert(!thread->context);
    thread_set_activity(thread, THREAD_DETACHED);
    map_remove(&process->run->threads, thread->tid);
    ARRAY_REMOVE(process->threads, thread);
    free(thread);
    if (!process->threads.count) {
        process_set_space(process, NULL);
        filters_finish(&process->filters);
        ARRAY_FINISH(process->threads);
        free(process);
    }
}

bool thread_fetch_registers(struct thread *thread)
{
    thread->regs_changed = false;
    return tracee_get_registers(thread->tid, &thread->regs);
}

void thread_set_activity(struct thread *thread, enum activity activity)
{
    thread->process->run->steps_under_way +=
        (activity == THREAD_STEPPING) - (thread->activity == THREAD_STEPPING);
    thread->activity = activity;
}

bool thread_run(struct thread *thread, enum activity activity, enum __ptrace_request how,
                int signal)
{
    thread->regs_refused =
        thread->regs_changed && !tracee_set_registers(thread->tid, &thread->regs);
    thread->regs_changed = false;

    bool is_alive = tracee_resume(thread->tid, how, signal);
    thread_set_activity(thread, activity);
    thread->is_stopped = false;
    return is_alive;
}

void thread_go_on(struct thread *thread, enum __ptrace_request how, int signal)
{
    tracee_resume(thread->tid, how, signal);
    thread->is_stopped = false;
}

void thread_interrupt(struct thread *thread)
{
    thread->was_interrupted = thread->is_wanted = true;
    tracee_interrupt(thread->tid);
}

uint64_t thread_active_lanes(const struct thread *thread, struct code *code)
{
    struct vector_state vectors;

    if (!tracee_get_vectors(thread->tid, &vectors))
        return 0;
    return evaluate_active_lanes(code_insn(code)->op, &(struct cpu_state){.vectors = &vectors});
}

bool thread_restart_is_pending(const struct thread *thread)
{
    unsigned long error = -thread->regs.rax;

    return (int)thread->regs.orig_rax >= 0 &&
           (error == ERESTARTSYS || error == ERESTARTNOINTR || error == ERESTARTNOHAND ||
            error == ERESTART_RESTARTBLOCK);
}
