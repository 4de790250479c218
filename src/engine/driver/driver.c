#include "engine/driver/driver.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/cache/runtime/serve.h"
#include "engine/driver/attach.h"
#include "engine/driver/control.h"
#include "engine/driver/reclaim.h"
#include "engine/driver/release.h"
#include "engine/driver/stops.h"
#include "engine/driver/waiter.h"
#include "engine/repeat/repeat.h"
#include "engine/task/cpu_share.h"
#include "engine/task/tally.h"
#include "target/aslr.h"
#include "target/procfs.h"
#include "util/clock.h"
#include "util/failure.h"
#include "util/message.h"
#include "util/own_signals.h"

#define TICK (100 * MILLISECOND)
// How long we keep polling for requests from the cache after the last one.
#define VIGIL MILLISECOND
// How long an interrupted program may take to end before the reports are written without its
// status.
#define GRACE SECOND
#define SWEEP_PERIOD SECOND

// Asking the kernel for stops holds requests up, and threads in a cache stop far less often than
// they ask.
enum { POLLS_PER_LOOK = 16 };

struct driver {
    const struct run_options *options;
    struct child child;
    struct run run;
    struct sink deaf_sink; // takes the place of one that may be what keeps failing
    struct server server;
    struct stops stops;
    struct waiter waiter;
    ARRAY(struct stop) round; // the stops that have been taken
    size_t handled;           // of those
    pid_t scout;              // see let_scout_go_ahead
    unsigned scout_silence;   // for how many stops of others it has had none
    siginfo_t interrupt;      // si_signo is 0 until there is one
    siginfo_t relay;          // likewise; it is passed on at the next tick
    int suspended_by;
    bool holds_signals, has_begun, aslr;
    bool vigilant; // the last wait ended with a stop, so more may follow soon
    uint64_t next_tick, next_sweep;
    uint64_t progress; // in instructions, as last reported
    int start_status;  // xtrace's exit status, if the program could not be run
};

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

// The terminal, and whoever signals a process group, reach the program without our help.
static void pass_on(const struct driver *driver, const siginfo_t *info)
{
    const struct stops *stops = &driver->stops;
    struct thread_status status;

    if (!stops->first_is_child || stops->first_ended || !info->si_signo)
        return;
    if (info->si_code == SI_KERNEL ? info->si_signo != SIGHUP || getsid(0) != getpid()
                                   : stops->senders[info->si_signo] == info->si_pid)
        return;
    if (procfs_status(stops->first_pid, &status) && !(status.pending & SIGNAL_BIT(info->si_signo)))
        kill(stops->first_pid, info->si_signo);
}

static void take_own_signal(struct driver *driver, uint64_t patience)
{
    siginfo_t info = {0};

    switch (own_signals_take(patience, &info)) {
    case OWN_INTERRUPT:
        if (!driver->interrupt.si_signo)
            driver->interrupt = info;
        break;
    case OWN_SUSPEND:
        driver->suspended_by = info.si_signo;
        driver->relay = info;
        break;
    case OWN_RELAY:
        driver->relay = info;
        break;
    case OWN_NONE:
        if (info.si_signo == SIGCHLD)
            waiter_expect(&driver->waiter, info.si_pid);
        break;
    }
}

static void report_progress(struct driver *driver)
{
    const struct sink *sink = driver->run.sink;
    const struct xtrace_insn *where = NULL;

    if (!sink->progress)
        return;
    MAP_FOR_EACH(entry, &driver->run.threads) {
        const struct thread *thread = entry->value;

        if (thread->activity == THREAD_STEPPING && thread->stepping)
            where = code_insn(thread->stepping);
    }

    uint64_t untallied = serve_estimate(&driver->server, &where);
    // Counts that a thread has left in its context are in neither figure.
    if (driver->progress < driver->run.instructions + untallied)
        driver->progress = driver->run.instructions + untallied;
    sink->progress(sink->user, driver->progress, where);
}

static void tick(struct driver *driver)
{
    driver->next_tick = clock_now() + TICK;
    if (driver->relay.si_signo) {
        pass_on(driver, &driver->relay);
        driver->stops.senders[driver->relay.si_signo] = 0;
        driver->relay.si_signo = 0;
    }
    take_own_signal(driver, 0);
    if (clock_now() >= driver->next_sweep) {
        driver->next_sweep = clock_now() + SWEEP_PERIOD;
        stops_sweep(&driver->stops);
    }
    cpu_share_end(&driver->run.cpu_share); // lets the scheduler choose again
    serve_review(&driver->server);
    serve_drain(&driver->server);
    report_progress(driver);
}

// Our shell must see us stop, but only once the program has, for it may have a terminal to restore.
static void follow_job_control(struct driver *driver)
{
    if (driver->suspended_by && (driver->stops.first_stopped || !driver->stops.first_is_child)) {
        own_signals_suspend(driver->suspended_by);
        driver->suspended_by = driver->relay.si_signo = 0;
    }
}

static enum sink_wish sinks_wish(const struct driver *driver)
{
    if (failure_has_happened())
        return SINK_RELEASE;
    enum sink_wish wish = driver->run.sink->wish ? *driver->run.sink->wish : SINK_RUN_ON;

    // A program that knows only virtual ids and times cannot go on without us.
    return wish == SINK_RELEASE && driver->run.repeat ? SINK_RUN_ON : wish;
}

static bool next_stop(struct driver *driver, struct stop *stop, bool block)
{
    return waiter_next(&driver->waiter, stop, driver->run.threads.count, block);
}

// Polls for requests from the cache, and for stops, for as long as they keep coming.
static bool keep_vigil(struct driver *driver, struct stop *stop)
{
    serve_announce(&driver->server, true);
    for (uint64_t now = clock_now(), until = now + VIGIL, polls = 1;
         now < until && now < driver->next_tick; polls++) {
        bool served = serve_poll(&driver->server);

        if (polls % POLLS_PER_LOOK == 0 ||
            driver->server.running.count < driver->run.threads.count) {
            if (next_stop(driver, stop, false))
                return true;
            if (sinks_wish(driver) || !serve_is_worthwhile(&driver->server))
                break;
        }
        now = clock_now();
        if (served)
            until = now + VIGIL;
        else
            serve_improve(&driver->server, now);
    }
    return false;
}

static uint64_t time_to_sleep(struct driver *driver)
{
    if (sinks_wish(driver) && driver->run.threads.count)
        return MILLISECOND;

    uint64_t now = clock_now(), due = serve_improve(&driver->server, now);
    uint64_t longest = due - now < TICK ? due - now : TICK;
    uint64_t patience = waiter_patience(&driver->waiter);

    if (repeat_patience(driver->run.repeat) < patience)
        patience = repeat_patience(driver->run.repeat);
    return patience < longest ? patience : longest;
}

static bool await_stop(struct driver *driver, struct stop *stop)
{
    // A step ends soon, so nothing else has to wake us. After a failure, that count is not trusted.
    bool may_block = driver->run.steps_under_way > 0 && !failure_has_happened();
    bool found = next_stop(driver, stop, may_block) ||
                 (driver->vigilant && !failure_has_happened() &&
                  serve_is_worthwhile(&driver->server) && keep_vigil(driver, stop));

    driver->vigilant = found || (driver->vigilant && clock_now() >= driver->next_tick);
    if (!driver->vigilant) {
        serve_announce(&driver->server, false);
        follow_job_control(driver);
        take_own_signal(driver, time_to_sleep(driver));
    }
    return found;
}

// Threads that wake together would all stop at each piece of new code, round after round. So in a
// long round one of them goes ahead, and has the code translated for the rest.
static void let_scout_go_ahead(struct driver *driver)
{
    enum { LONG_ROUND = 64, SCOUT_PATIENCE = 32 };
    struct stop stop;

    if (driver->round.count - driver->handled < LONG_ROUND || failure_has_happened())
        return;
    if (!driver->scout || driver->scout_silence++ == SCOUT_PATIENCE) {
        driver->scout = driver->round.items[driver->handled - 1].tid;
        driver->scout_silence = 0;
    }
    ARRAY_RESERVE(driver->round, driver->round.count + 1);
    if (!stop_next_of(driver->scout, &stop))
        return;
    driver->scout_silence = 0;
    // Stops at which threads begin or end keep their order.
    if (stop.kind == STOP_SIGNAL || stop.kind == STOP_SYSCALL)
        driver->round.items[--driver->handled] = stop;
    else
        ARRAY_PUSH(driver->round, stop);
}

static void handle_round(struct driver *driver)
{
    enum phase before = stats_switch(&driver->run.stats, PHASE_STOPS);

    for (size_t furthest = driver->handled; driver->handled < driver->round.count;) {
        stops_handle(&driver->stops, &driver->round.items[driver->handled++]);
        if (driver->handled > furthest) { // so that a scout cannot hold the round up
            furthest = driver->handled;
            let_scout_go_ahead(driver);
        }
    }
    driver->scout = 0;
    driver->round.count = driver->handled = 0;
    stats_switch(&driver->run.stats, before);
}

static void give_turns(struct driver *driver)
{
    struct repeat *repeat = driver->run.repeat;

    for (struct thread *thread; repeat && (thread = repeat_next(repeat));) {
        waiter_expect(&driver->waiter, thread->tid);
        thread_resume(thread);
    }
}

// The kernel reports threads in a fixed order, so those that keep stopping would starve the rest.
// Each round takes all the stops that are there.
static void take_round(struct driver *driver)
{
    size_t threads = driver->run.threads.count;
    struct stop stop;

    // There is room for each before it is taken, since a stop that is lost never comes again.
    ARRAY_RESERVE(driver->round, threads + 1);
    for (bool found = await_stop(driver, &stop); found;
         found = driver->round.count < threads && next_stop(driver, &stop, false)) {
        ARRAY_PUSH(driver->round, stop);
        if (waiter_finds_crowd(driver->round.count, threads))
            driver->round.count +=
                waiter_ask_each(&driver->run.threads, driver->round.items + driver->round.count,
                                threads - driver->round.count);
    }
}

static void handle_next(struct driver *driver)
{

    give_turns(driver);

    take_round(driver);
    handle_round(driver);
    reclaim_if_due(&driver->run);
    if (clock_now() >= driver->next_tick)
        tick(driver);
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

    if (stops->first_ended || driver->interrupt.si_signo || sinks_wish(driver))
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
    handle_round(driver);
    release_recover(&driver->run);
}

static void let_all_go(void *user)
{
    struct driver *driver = user;
    unsigned processes = 0;

    if (!driver->has_begun && driver->options->attach_pid)
        attach_recover(&driver->run, driver->child.pid);
    MAP_FOR_EACH(entry, &driver->run.threads) {
        struct process *process = ((struct thread *)entry->value)->process;

        processes += !process->leaving;
        if (sinks_wish(driver) == SINK_KILL)
            kill(process->record->pid, SIGKILL);
        release_begin(process);
    }
    if (processes && !driver->interrupt.si_signo && !sinks_wish(driver)) {
        message_note("%u of the program's processes outlived it, and %s on uncounted", processes,
                     processes == 1 ? "runs" : "run");
        driver->run.complete = false;
    }
    if (failure_has_happened())
        recover(driver);
    for (uint64_t late = clock_now() + GRACE; driver->run.threads.count; handle_next(driver)) {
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
        handle_next(driver);
    take_own_signal(driver, 0); // Ctrl-C may have ended the program before we saw it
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
    driver->deaf_sink = (struct sink){.inventory = sink->inventory, .detail = sink->detail};
    run_set_sink(run, sink);
    run->codes->isa = driver->options->isa;
    run->codes->is_repeatable = driver->options->repeatable;
    if (driver->options->repeatable)
        run->repeat = repeat_create(run, driver->child.pid, driver->options->repeat);
    driver->next_tick = clock_now() + TICK;
    driver->next_sweep = clock_now() + SWEEP_PERIOD;

    failure_try("xtrace", follow_program, driver);
    if (driver->start_status != 0)
        return driver->start_status;
    insist_on_letting_go(driver);

    while (stops->first_is_child && !stops->first_ended && !driver->interrupt.si_signo)
        handle_next(driver);
    pass_on(driver, &driver->interrupt);
    for (uint64_t until = clock_now() + GRACE;
         stops->first_is_child && !stops->first_ended && clock_now() < until;)
        handle_next(driver);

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
