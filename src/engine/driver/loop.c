#include "engine/driver/loop.h"

#include <unistd.h>

#include "engine/driver/control.h"
#include "engine/driver/reclaim.h"
#include "engine/repeat/repeat.h"
#include "engine/task/cpu_share.h"
#include "target/procfs.h"
#include "util/clock.h"
#include "util/failure.h"
#include "util/own_signals.h"

#define TICK (100 * MILLISECOND)
// How long we keep polling for requests from the cache after the last one.
#define VIGIL MILLISECOND
#define SWEEP_PERIOD SECOND

// Asking the kernel for stops holds requests up, and threads in a cache stop far less often than
// they ask.
enum { POLLS_PER_LOOK = 16 };

void loop_init(struct driver *driver)
{
    driver->next_tick = clock_now() + TICK;
    driver->next_sweep = clock_now() + SWEEP_PERIOD;
}

void loop_pass_on(const struct driver *driver, const siginfo_t *info)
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

void loop_take_own_signal(struct driver *driver, uint64_t patience)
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
        loop_pass_on(driver, &driver->relay);
        driver->stops.senders[driver->relay.si_signo] = 0;
        driver->relay.si_signo = 0;
    }
    loop_take_own_signal(driver, 0);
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

enum sink_wish loop_sinks_wish(const struct driver *driver)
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
            if (loop_sinks_wish(driver) || !serve_is_worthwhile(&driver->server))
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
    if (loop_sinks_wish(driver) && driver->run.threads.count)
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
        loop_take_own_signal(driver, time_to_sleep(driver));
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

void loop_handle_round(struct driver *driver)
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

void loop_turn(struct driver *driver)
{

    give_turns(driver);

    take_round(driver);
    loop_handle_round(driver);
    reclaim_if_due(&driver->run);
    if (clock_now() >= driver->next_tick)
        tick(driver);
}
