// The scheduler's decisions: see schedule.h.
#include "engine/cache/runtime/cache.h"
#include "engine/cache/runtime/serve.h"
#include "engine/repeat/deadlock.h"
#include "engine/repeat/repeat_state.h"
#include "util/random.h"

// A thread's first turns are short, which shows races in small programs. They grow, since the end
// of each is stepped.
#define SHORTEST_TURN (2 * MICROSECOND)
#define SHORTEST_LONE_TURN (500 * MICROSECOND) // of a thread that shares memory with no other
#define LONGEST_TURN (16 * MILLISECOND)
// A sleeper whose time has come may be kept waiting this long, as by a kernel's tick.
#define WAKING_DELAY (500 * MICROSECOND)

// In real time: how long a call that should not block may keep all other threads from running.
#define LONGEST_HOLD_UP (2 * SECOND)
#define LONGEST_SPIN (50 * MICROSECOND)

static uint64_t earlier(uint64_t one, uint64_t other)
{
    return one < other ? one : other;
}

static uint64_t later(uint64_t one, uint64_t other)
{
    return one > other ? one : other;
}

// The kernel does not tell us when a thread goes to sleep or is dead, so we look again: at once if
// a CPU is free and we have not waited long (true), and else after a growing pause.
static bool look_again(struct repeat *repeat)
{
    struct schedule *schedule = &repeat->schedule;
    uint64_t now = clock_now();

    if (!schedule->waiting_since)
        schedule->waiting_since = now;
    if (repeat->run->server->is_polling && now - schedule->waiting_since < LONGEST_SPIN)
        return true;
    schedule->patience =
        earlier(10 * MICROSECOND + (now - schedule->waiting_since) / 2, 10 * MILLISECOND);
    return false;
}

static bool is_asleep(struct repeat *repeat, struct thread *thread)
{
    enum sleep_state state;

    do
        state = schedule_probe(&repeat->schedule, thread);
    while (state == SLEEP_AWAKE && look_again(repeat));
    return state == SLEEP_ASLEEP;
}

// Whether the running thread has lost its turn by blocking.
static bool has_blocked(struct repeat *repeat, struct thread *thread)
{
    struct wait *wait = &thread->repeat->wait;

    if (thread->activity != THREAD_IN_SYSCALL)
        return false;
    if (wait->waker != WAKER_NONE)
        return is_asleep(repeat, thread);
    if ((repeat->schedule.threads.count == 1 && timers_next_due(repeat, NULL) == NEVER) ||
        clock_now() - thread->call.began < LONGEST_HOLD_UP || !is_asleep(repeat, thread))
        return false;

    repeat_note_unfixed(repeat, "a long wait in system call %ld", thread->call.number);
    wait->waker = WAKER_OUTSIDE;
    return true;
}

// Whether the kernel has finished all that the threads have set going.
static bool is_at_rest(struct repeat *repeat)
{
    struct schedule *schedule = &repeat->schedule;

    ARRAY_FOR_EACH(thread, schedule->threads) {
        enum turn_state state = (*thread)->repeat->turn.state;

        if (state == TURN_DUE || state == TURN_DOOMED)
            return false;
    }
    while (schedule->ending.count) {
        struct ending_thread last = schedule->ending.items[schedule->ending.count - 1];

        // A thread that execs takes over the id of the main one.
        if (map_get(&repeat->run->threads, last.tid) || sleep_probe_is_dead(last.tid, last.is_main))
            schedule->ending.count--;
        else if (!look_again(repeat))
            return false;
    }
    ARRAY_FOR_EACH(thread, schedule->threads) {
        struct turn *turn = &(*thread)->repeat->turn;

        if (turn->state == TURN_ASLEEP && turn->may_have_woken && !is_asleep(repeat, *thread))
            return false;
        turn->may_have_woken = false;
    }
    return true;
}

// The sleeper whose deadline comes first, or NULL.
static struct thread *first_to_wake(const struct schedule *schedule)
{
    struct thread *first = NULL;
    uint64_t earliest = NEVER;

    ARRAY_FOR_EACH(thread, schedule->threads) {
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the list holds no NULL
        const struct repeat_thread *own = (*thread)->repeat;

        if (own->turn.state == TURN_ASLEEP && own->wait.deadline < earliest) {
            first = *thread;
            earliest = own->wait.deadline;
        }
    }
    return first;
}

static uint64_t next_deadline(const struct schedule *schedule)
{
    const struct thread *sleeper = first_to_wake(schedule);

    return sleeper ? sleeper->repeat->wait.deadline : NEVER;
}

static bool wake_if_due(struct schedule *schedule)
{
    struct thread *sleeper = first_to_wake(schedule);

    if (!sleeper || sleeper->repeat->wait.deadline > schedule->now)
        return false;
    waits_time_out(sleeper);
    sleeper->repeat->turn.state = TURN_DUE;
    return true;
}

static bool is_rival(const struct thread *thread, const struct thread *of)
{
    return thread != of && thread->repeat->turn.state == TURN_READY;
}

static size_t count_rivals(const struct schedule *schedule, const struct thread *of)
{
    size_t count = 0;

    ARRAY_FOR_EACH(thread, schedule->threads)
        count += is_rival(*thread, of);
    return count;
}

// NULL if no thread is ready.
static struct thread *choose(struct schedule *schedule)
{
    struct thread *latest = schedule->latest;
    size_t rivals = count_rivals(schedule, latest);

    ARRAY_FOR_EACH(thread, schedule->threads) {
        if (is_rival(*thread, NULL) && (*thread)->repeat->turn.is_urgent)
            return *thread;
    }
    if (!rivals || (latest && schedule->now < schedule->turn_end))
        return latest;

    size_t skipped = random_next(&schedule->random_state) % rivals;
    struct thread **thread = schedule->threads.items;

    while (!is_rival(*thread, latest) || skipped--)
        thread++;
    return *thread;
}

static uint64_t draw_turn(struct schedule *schedule, const struct thread *thread)
{
    const struct process *process = thread->process;
    uint64_t shortest = process->threads.count > 1 ? SHORTEST_TURN : SHORTEST_LONE_TURN;
    uint64_t longest = earlier(shortest + thread->repeat->turn.contended / 4, LONGEST_TURN);

    return 1 + random_next(&schedule->random_state) % longest;
}

static struct thread *grant(struct repeat *repeat, struct thread *thread)
{
    struct schedule *schedule = &repeat->schedule;
    uint64_t now = schedule->now;

    if (repeat->options.orders_tallies && schedule->untallied && schedule->untallied != thread)
        cache_tally(schedule->untallied);
    schedule->untallied = thread;

    if (!count_rivals(schedule, thread))
        schedule->turn_end = NEVER;
    else if (thread != schedule->latest || schedule->turn_end == NEVER)
        schedule->turn_end = now + draw_turn(schedule, thread);

    uint64_t end = earlier(earlier(schedule->turn_end, now + ENDLESS_BUDGET),
                           earlier(later(next_deadline(schedule), now + WAKING_DELAY),
                                   timers_next_due(repeat, thread)));

    thread->budget = (struct budget){.end = end, .left = (int64_t)(end - now)};
    thread->repeat->turn.state = TURN_RUNNING;
    thread->repeat->turn.is_urgent = false;
    schedule->running = thread;
    schedule->must_decide = false;
    schedule->closing = CLOSED_NONE;
    schedule->waiting_since = schedule->idle_since = 0;
    return thread;
}

static bool awaits_outside(const struct repeat *repeat)
{
    ARRAY_FOR_EACH(thread, repeat->schedule.threads) {
        const struct repeat_thread *own = (*thread)->repeat;

        if (own->turn.state == TURN_ASLEEP && own->wait.waker == WAKER_OUTSIDE)
            return true;
    }
    return repeat->run->has_untraced;
}

// With no thread ready, time leaps to the next deadline. But the outside world gets as long to
// answer as it would have had. False if there is nothing to do but wait.
static bool pass_time(struct repeat *repeat)
{
    struct schedule *schedule = &repeat->schedule;
    uint64_t due = earlier(next_deadline(schedule), timers_next_due(repeat, NULL)),
             now = clock_now();

    if (!awaits_outside(repeat)) {
        if (due == NEVER)
            deadlock_report(repeat);
        else
            schedule->now = due;
        return due != NEVER;
    }
    if (due == NEVER)
        return false;

    if (schedule->idle_since)
        schedule->now = earlier(due, schedule->now + (now - schedule->idle_since));
    schedule->idle_since = now;
    schedule->patience = due - schedule->now;
    return schedule->now == due;
}

// Held threads have no stop to come, so it is for us to send them on their way.
static struct thread *find_leaver(struct schedule *schedule)
{
    ARRAY_FOR_EACH(thread, schedule->threads) {
        struct turn *turn = &(*thread)->repeat->turn;

        if ((*thread)->process->leaving && turn->state == TURN_READY) {
            turn->state = TURN_SUSPENDED;
            schedule->latest = NULL;
            if ((*thread)->activity == THREAD_SETTLED)
                return *thread;
        }
    }
    return NULL;
}

// The run ends with the first process, and no other may get further meanwhile.
static bool first_process_lives(const struct schedule *schedule)
{
    ARRAY_FOR_EACH(thread, schedule->threads) {
        if ((*thread)->process->record->pid == schedule->first_pid)
            return true;
    }
    return false;
}

struct thread *repeat_next(struct repeat *repeat)
{
    struct schedule *schedule = &repeat->schedule;
    struct thread *thread = repeat->run->has_untraced ? find_leaver(schedule) : NULL;

    schedule->patience = NEVER;
    if (thread || (schedule->running && !has_blocked(repeat, schedule->running)))
        return thread;
    if (schedule->running) {
        if (!schedule->running->repeat->wait.is_quiet)
            waits_suspect_sleepers(schedule);
        schedule->running->repeat->turn.may_have_woken = false;
        races_fell_asleep(schedule->running);
        schedule_stop_running(schedule, TURN_ASLEEP);
        schedule->waiting_since = 0;
    }

    while ((repeat->run->has_untraced || first_process_lives(schedule)) && is_at_rest(repeat)) {
        schedule->is_idle = false;
        if (timers_fire_if_due(repeat) || wake_if_due(schedule))
            continue;
        if ((thread = choose(schedule)))
            return grant(repeat, thread);
        schedule->is_idle = !pass_time(repeat);
        if (schedule->is_idle)
            break;
    }
    return NULL;
}

uint64_t repeat_patience(const struct repeat *repeat)
{
    return repeat ? repeat->schedule.patience : NEVER;
}
