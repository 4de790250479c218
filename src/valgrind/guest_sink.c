#include "valgrind/guest_sink.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/clock.h"
#include "valgrind/activations.h"
#include "valgrind/charging.h"
#include "valgrind/dump.h"
#include "valgrind/exec_command.h"
#include "valgrind/requests.h"
#include "valgrind/wildcards.h"

bool guest_init(struct guest *guest, const struct settings *settings, struct inventory *inventory,
                pid_t pid)
{
    string_list command = {0};

    *guest = (struct guest){
        .settings = settings,
        .logs = {settings, .start_time = clock_nanoseconds(CLOCK_MONOTONIC)},
        .nodes = {.settings = settings},
        .stretches = {&guest->nodes, .paths = &inventory->paths},
    };
    charging_init(guest);
    ARRAY_FOR_EACH(word, settings->command)
        ARRAY_PUSH(command, *word);
    guest->first = guest_process_create(guest, pid, getppid(), &command);
    map_put(&guest->processes, 0, guest->first);
    dump_prepare(guest->first);
    return !guest->failed && !guest->logs.failed;
}

void guest_finish(struct guest *guest)
{
    MAP_FOR_EACH(entry, &guest->processes)
        guest_process_destroy(entry->value);
    map_finish(&guest->processes);
    map_finish(&guest->threads);
    stretch_table_finish(&guest->stretches);
    graph_nodes_finish(&guest->nodes);
}

static bool has_threads(const struct guest_process *process)
{
    ARRAY_FOR_EACH(slot, process->slots) {
        if (slot->thread)
            return true;
    }
    return false;
}

static void start_thread(struct guest *guest, const struct notice *notice)
{
    const struct xtrace_process *record = notice->thread->process;
    struct guest_process *process = map_get(&guest->processes, record->number);
    const struct guest_thread *parent =
        notice->parent ? map_get(&guest->threads, notice->parent->number) : NULL;

    if (!process && !parent)
        return;

    struct guest_thread *thread =
        process ? guest_thread_create(process) : guest_fork(parent, record->pid);
    map_put(&guest->processes, record->number, thread->process);
    map_put(&guest->threads, notice->thread->number, thread);
}

// The first process's last words wait until it is known how it ended.
static void end_thread(struct guest *guest, struct guest_thread *thread,
                       const struct notice *notice)
{
    struct guest_process *process = thread->process;

    if (!process->is_abandoned && guest->settings->tool == CALLGRIND) {
        charging_end_thread(thread);
        activations_unwind(thread);
    }
    map_remove(&guest->threads, notice->thread->number);
    guest_thread_destroy(thread);
    process->is_cut_short |= notice->lives_on;
    if (has_threads(process) || process == guest->first)
        return;
    if (!process->is_abandoned)
        dump_last(process, process->is_cut_short);
    map_remove(&guest->processes, notice->thread->process->number);
    guest_process_destroy(process);
}

static bool is_skipped(const struct settings *settings, const string_list *command)
{
    ARRAY_FOR_EACH(word, *command) {
        if (wildcards_match_listed(word == command->items ? settings->skipped_programs
                                                          : settings->skipped_arguments,
                                   *word))
            return true;
    }
    return false;
}

// Valgrind starts afresh at an exec, and what was not dumped before it is lost.
static void begin_image(struct guest *guest, struct guest_process *old,
                        const struct xtrace_thread *record, string_list *command)
{
    struct guest_process *process = guest_process_create(guest, old->pid, old->parent, command);

    if (old == guest->first)
        guest->first = process;
    guest_process_destroy(old);
    map_put(&guest->processes, record->process->number, process);
    map_put(&guest->threads, record->number, guest_thread_create(process));
    dump_prepare(process);
}

static bool on_image(void *user, const struct xtrace_thread *record)
{
    struct guest *guest = user;
    struct guest_thread *thread = map_get(&guest->threads, record->number);
    string_list command = {0};

    if (!thread) // it is the first
        return true;
    if (guest->settings->trace_children)
        exec_command_read(record->process, &command);

    bool follows = guest->settings->trace_children && !is_skipped(guest->settings, &command);
    if (follows)
        begin_image(guest, thread->process, record, &command);
    else
        thread->process->is_abandoned = true;
    ARRAY_FINISH(command);
    return follows;
}

static void check_files(struct guest *guest)
{
    if (guest->failed)
        guest->wish = SINK_RELEASE;
}

static void on_notice(void *user, const struct notice *notice)
{
    struct guest *guest = user;
    struct guest_thread *thread = map_get(&guest->threads, notice->thread->number);

    if (notice->kind == NOTICE_THREAD_START)
        start_thread(guest, notice);
    else if (thread && notice->kind == NOTICE_THREAD_END)
        end_thread(guest, thread, notice);
    else if (thread && notice->kind == NOTICE_MARK)
        requests_obey(thread, &notice->mark);
    else if (thread && notice->kind == NOTICE_HANDLER && guest->settings->tool == CALLGRIND &&
             thread->process->is_instrumented)
        activations_enter_handler(thread, notice->stack);
    check_files(guest);
}

static void on_records(void *user, const struct xtrace_thread *record, const uint64_t *words,
                       size_t count, bool stepped)
{
    struct guest *guest = user;
    struct guest_thread *thread = map_get(&guest->threads, record->number);

    (void)stepped;
    if (thread)
        charging_run(thread, words, count);
    check_files(guest);
}

static void on_request(void *user, struct client_request *request)
{
    struct guest_thread *thread =
        map_get(&((struct guest *)user)->threads, request->thread->number);

    if (thread)
        requests_answer(thread, request);
}

struct sink guest_sink(struct guest *guest, struct inventory *inventory)
{
    return (struct sink){
        .user = guest,
        .inventory = inventory,
        .detail = guest->settings->models.caches ? DETAIL_ADDRESSES : DETAIL_PATH,
        .records = on_records,
        .notice = on_notice,
        .answer = on_request,
        .obeys_requests = true,
        .follows = on_image,
        .wish = &guest->wish,
    };
}

bool guest_conclude(struct guest *guest, const struct run_result *result)
{
    struct guest_process *first = guest->first;

    if (!first->is_abandoned && result->ended && WIFSIGNALED(result->wait_status) &&
        guest->settings->verbosity > 0) {
        int number = WTERMSIG(result->wait_status);

        log_line(&first->log, '=', "%s", "");
        log_line(&first->log, '=', "Process terminating with default action of signal %d (SIG%s)",
                 number, sigabbrev_np(number) ? sigabbrev_np(number) : "RT");
    }
    if (!first->is_abandoned)
        dump_last(first, first->is_cut_short || !result->ended);
    return !guest->failed && !guest->logs.failed;
}
