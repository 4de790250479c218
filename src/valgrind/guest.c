#include "valgrind/guest.h"

#define ARRAY_COPY(copy, array) ARRAY_SPLICE(copy, 0, 0, (array).items, (array).count)

static struct guest_process *open_process(struct guest *guest, pid_t pid, pid_t parent)
{
    struct guest_process *process = xcalloc(1, sizeof *process);

    *process = (struct guest_process){guest, pid, parent,
                                      .is_instrumented = guest->settings->instr_atstart};
    if (!log_init(&process->log, &guest->logs, pid))
        guest->failed = process->log.is_silent = true;
    return process;
}

struct guest_process *guest_process_create(struct guest *guest, pid_t pid, pid_t parent,
                                           string_list *command)
{
    struct guest_process *process = open_process(guest, pid, parent);

    process->command = *command;
    *command = (string_list){0};
    log_preamble(&process->log, &process->command, parent);
    return process;
}

static struct guest_thread *fill_slot(struct guest_process *process, size_t slot)
{
    struct guest_thread *thread = xcalloc(1, sizeof *thread);
    struct thread_slot *slots = process->slots.items;

    slots[slot].thread = thread;
    thread->process = process;
    thread->slot = slot;
    thread->graph = slots[slot].graph ? slots[slot].graph : slots[0].graph;
    return thread;
}

struct guest_thread *guest_thread_create(struct guest_process *process)
{
    const struct settings *settings = process->guest->settings;
    size_t slot = 0;

    while (slot < process->slots.count && process->slots.items[slot].thread)
        slot++;
    if (slot == process->slots.count)
        ARRAY_PUSH(
            process->slots,
            (struct thread_slot){.graph = !slot || settings->separate_threads
                                              ? call_graph_create(&process->guest->graph_serials)
                                              : NULL});

    struct guest_thread *thread = fill_slot(process, slot);
    thread->is_collecting = settings->collect_atstart;
    thread->transfer = settings->tool == CALLGRIND ? TRANSFER_JUMP : TRANSFER_NONE;
    if (has_models(&settings->models))
        thread->core = core_model_create(&settings->models);
    return thread;
}

static struct guest_process *copy_process(const struct guest_process *parent, pid_t pid)
{
    struct guest *guest = parent->guest;
    struct guest_process *process = open_process(guest, pid, parent->pid);

    ARRAY_COPY(process->command, parent->command);
    ARRAY_FOR_EACH(slot, parent->slots)
        ARRAY_PUSH(
            process->slots,
            (struct thread_slot){
                .graph = slot->graph ? call_graph_copy(slot->graph, &guest->graph_serials) : NULL});
    process->is_instrumented = parent->is_instrumented;
    process->blocks = parent->blocks;
    process->dumped_blocks = parent->dumped_blocks;
    process->dumped = parent->dumped;
    process->log.is_silent |= guest->settings->child_silent;
    if (log_is_own_file(&process->log))
        log_preamble(&process->log, &process->command, parent->pid);
    return process;
}

struct guest_thread *guest_fork(const struct guest_thread *parent, pid_t pid)
{
    struct guest_thread *thread = fill_slot(copy_process(parent->process, pid), parent->slot);

    thread->place = parent->place;
    thread->is_collecting = parent->is_collecting;
    thread->transfer = parent->transfer;
    thread->last = parent->last;
    thread->total = parent->total;
    thread->has_ended_block = true;
    if (parent->core)
        thread->core = core_model_copy(parent->core, &parent->process->guest->settings->models);
    ARRAY_COPY(thread->activations, parent->activations);
    ARRAY_COPY(thread->depths, parent->depths);
    return thread;
}

void guest_thread_destroy(struct guest_thread *thread)
{
    thread->process->slots.items[thread->slot].thread = NULL;
    core_model_destroy(thread->core);
    ARRAY_FINISH(thread->activations);
    ARRAY_FINISH(thread->depths);
    free(thread);
}

void guest_process_destroy(struct guest_process *process)
{
    ARRAY_FOR_EACH(slot, process->slots) {
        if (slot->thread)
            guest_thread_destroy(slot->thread);
        call_graph_destroy(slot->graph);
    }
    ARRAY_FINISH(process->slots);
    ARRAY_FINISH(process->command);
    log_finish(&process->log);
    free(process->out_path);
    free(process);
}
