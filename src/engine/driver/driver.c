#include "engine/driver/driver.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/driver/attach.h"
#include "engine/driver/deaf_sink.h"
#include "engine/driver/loop.h"
#include "engine/driver/release.h"
#include "engine/repeat/repeat.h"
#include "engine/task/tally.h"
#include "target/aslr.h"
#include "target/procfs.h"
#include "util/clock.h"
#include "util/failure.h"
#include "util/message.h"
#include "util/own_signals.h"

// How long an interrupted program may take to end before the reports are written without its
// status.
#define GRACE SECOND

struct driver *driver_create(const struct run_options *options)
{
    struct child child = {.pid = options->attach_pid, .channel = -1};
    struct rlimit files;

    if (child.pid ? !attach_check(child.pid) : !launch_fork(&options->launch, &child))
        return NULL;

    // Each address space takes two descriptors.
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);

    struct driver *driver = xcalloc(1, sizeof *driver);
    driver->options = options;
    driver->child = child;
    driver->run = (struct run){.use_cache = options->engine != ENGINE_STEP,
                               .follow = options->follow,
                               .complete = true,
                               .server = &driver->server,
                               .stats.topics = options->debug};
    driver->stops = (struct stops){
        .run = &driver->run, .first_pid = child.pid, .first_is_child = !options->attach_pid};
    return driver;
}

pid_t driver_pid(const struct driver *driver)
{
    return driver->child.pid;
}

static int begin(struct driver *driver)
{
    pid_t pid = driver->child.pid;

    if (driver->options->attach_pid)
        return attach_process(&driver->run, pid) ? 0 : EXIT_OWN_FAILURE;

    int status = launch_proceed(&driver->options->launch, &driver->child);
    if (status == 0) {
        repeat_thread_born(thread_create(process_create(&driver->run, pid, NULL), pid), NULL);
        stops_handle(&driver->stops, &(struct stop){.tid = pid, .kind = STOP_EXEC});
    }
    return status;
}

// A process that we attached to is no child of ours: once it is let go, we hear no more of it.
static bool is_over(const struct driver *driver)
{
    const struct stops *stops = &driver->stops;
    struct thread_status first;

    if (stops->first_ended || driver->interrupt.si_signo || loop_sinks_wish(driver))
        return true;
    return !stops->first_is_child && !driver->run.threads.count &&
           !(procfs_status(stops->first_pid, &first) && first.tracer == getpid());
}

static void explain_delay(const struct run *run)
{
    MAP_FOR_EACH(entry, &run->threads) {
        const struct thread *thread = entry->value;

        if (thread->activity != THREAD_PARKED) {
            message_note("waiting for process %d, which cannot be let go until %s",
                         thread->process->record->pid,
                         thread->call.clone_flags & CLONE_VFORK ? "its vfork child execs or exits"
                                                                : "the kernel lets it stop");
            return;
        }
    }
}

// Finishes what a failure has cut short, with all processes leaving.
static void recover(struct driver *driver)
{
    const struct sink *sink = driver->run.sink;

    // Some of that stop may have been counted already.
    driver->run.sink = &driver->deaf_sink;
    stops_recover(&driver->stops);
    driver->run.sink = sink;
    loop_handle_round(driver);
    release_recover(&driver->run);
}

static void let_all_go(void *user)
{
    struct driver *driver = user;
    unsigned processes = 0;

    if (!driver->has_begun && driver->options->attach_pid)
        attach_recover(&driver->run, driver->child.pid);
    if (!failure_has_happened())
        stops_sweep(&driver->stops); // or the dead might seem to outlive the program

    MAP_FOR_EACH(entry, &driver->run.threads) {
        struct process *process = ((struct thread *)entry->value)->process;

        processes += !process->leaving;
        if (loop_sinks_wish(driver) == SINK_KILL)
            kill(process->record->pid, SIGKILL);
        release_begin(process);
    }
    if (processes && !driver->interrupt.si_signo && !loop_sinks_wish(driver)) {
        message_note("%u of the program's processes outlived it, and %s on uncounted", processes,
                     processes == 1 ? "runs" : "run");
        driver->run.complete = false;
    }
    if (failure_has_happened())
        recover(driver);
    for (uint64_t late = clock_now() + GRACE; driver->run.threads.count; loop_turn(driver)) {
        if (clock_now() >= late) {
            explain_delay(&driver->run);
            late = UINT64_MAX;
        }
    }
    stops_finish(&driver->stops);
    spares_finish(&driver->server.spares); // which tallies what is left in them
}

static void follow_program(void *user)
{
    struct driver *driver = user;

    driver->start_status = begin(driver);
    driver->has_begun = true;
    driver->aslr = aslr_applies_to(driver->child.pid);
    while (driver->start_status == 0 && !is_over(driver))
        loop_turn(driver);
    loop_take_own_signal(driver, 0); // Ctrl-C may have ended the program before we saw it
}

// An attempt that fails has made some progress, and the later ones count nothing.
static void insist_on_letting_go(struct driver *driver)
{
    enum { MOST_ATTEMPTS = 4 };

    for (int attempts = 1; !failure_try("xtrace", let_all_go, driver); attempts++) {
        if (attempts == MOST_ATTEMPTS)
            failure_raise("the program could not be let go, and may crash");
        driver->run.sink = &driver->deaf_sink;
    }
}

int driver_run(struct driver *driver, const struct sink *sink, struct run_result *result)
{
    struct run *run = &driver->run;
    struct stops *stops = &driver->stops;

    own_signals_init();
    failure_prepare();
    stats_switch(&run->stats, PHASE_WAITING);
    driver->holds_signals = true;
    driver->deaf_sink = deaf_sink_like(sink);
    run_set_sink(run, sink);
    run->codes->isa = driver->options->isa;
    run->codes->is_repeatable = driver->options->repeatable;
    if (driver->options->repeatable)
        run->repeat = repeat_create(run, driver->child.pid, driver->options->repeat);
    loop_init(driver);

    failure_try("xtrace", follow_program, driver);
    if (driver->start_status != 0)
        return driver->start_status;
    insist_on_letting_go(driver);

    while (stops->first_is_child && !stops->first_ended && !driver->interrupt.si_signo)
        loop_turn(driver);
    loop_pass_on(driver, &driver->interrupt);
    for (uint64_t until = clock_now() + GRACE;
         stops->first_is_child && !stops->first_ended && clock_now() < until;)
        loop_turn(driver);

    stats_switch(&run->stats, PHASE_WAITING);

    tally_explain_steps(run);
    *result = (struct run_result){
        .engine = run->use_cache ? "cache" : "step",
        .complete = run->complete && !driver->interrupt.si_signo && !failure_has_happened(),
        .ended = stops->first_ended,
        .wait_status = stops->first_status,
        .interrupted_by = driver->interrupt.si_signo,
        .threads = run->threads_seen,
        .processes = run->processes_seen,
        .aslr = driver->aslr,
        .stats = &run->stats,
        .beyond = run->beyond.items,
        .beyond_count = run->beyond.count,
    };
    result->unfixed_count = repeat_unfixed(run->repeat, &result->unfixed);
    return 0;
}

int driver_wait(struct driver *driver)
{
    pid_t pid = driver->child.pid;
    int status = 0;

    while (waitpid(pid, &status, WNOHANG | WUNTRACED) == 0 || WIFSTOPPED(status)) {
        siginfo_t info;

        if (WIFSTOPPED(status) && status >> 16) // it was killed as we let it go
            tracee_resume(pid, PTRACE_DETACH, 0);
        else if (WIFSTOPPED(status))
            own_signals_suspend(WSTOPSIG(status));
        else if (own_signals_take(SECOND, &info) == OWN_INTERRUPT)
            kill(pid, SIGKILL);
        status = 0;
    }
    return status;
}

void driver_destroy(struct driver *driver)
{
    if (!driver)
        return;
    if (driver->child.channel >= 0)
        launch_cancel(&driver->child);
    if (driver->holds_signals)
        own_signals_finish();
    repeat_destroy(driver->run.repeat);
    run_finish(&driver->run);
    server_finish(&driver->server);
    ARRAY_FINISH(driver->round);
    free(driver);
}
