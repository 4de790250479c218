#include "engine/repeat/deadlock.h"

#include "engine/repeat/repeat_state.h"
#include "util/message.h"

static bool waits_in_shared_memory(const struct thread *thread)
{
    struct maps *maps = &thread->process->space->memory.maps;
    uint64_t address = thread->call.arguments[0];

    maps_refresh_up_to(maps, address);

    const struct mapping *mapping = maps_find(maps, address);
    return mapping && mapping->shared;
}

static bool could_be_woken(const struct thread *thread)
{
    const signal_set requests =
        SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGUSR1) | SIGNAL_BIT(SIGUSR2);
    const struct wait *wait = &thread->repeat->wait;

    if (wait->waker == WAKER_ANYONE || thread->process->caught & requests)
        return true;
    if (wait->waker == WAKER_FUTEX)
        return !wait->futex && waits_in_shared_memory(thread);
    // It may be waiting on a signalfd, on a FIFO that has a name, or on something like inotify.
    return thread->mask & (requests | SIGNAL_BIT(SIGINT)) || repeat_of(thread)->files.has_fifos ||
           repeat_of(thread)->unfixed.count;
}

static char *describe_wait(const struct thread *thread)
{
    const struct wait *wait = &thread->repeat->wait;

    if (wait->waker == WAKER_VFORK_CHILD)
        return xstrdup("its vfork child");
    if (wait->waker == WAKER_FUTEX)
        return xasprintf("the futex at %#lx", thread->call.arguments[0]);
    if (wait->descriptor >= 0)
        return xasprintf("descriptor %d, %s", wait->descriptor, wait->what);
    return xstrdup(wait->what);
}

void deadlock_report(struct repeat *repeat)
{
    struct schedule *schedule = &repeat->schedule;
    bool is_final = true;

    if (schedule->has_told_of_deadlock)
        return;
    ARRAY_FOR_EACH(thread, schedule->threads) {
        if ((*thread)->repeat->turn.state != TURN_ASLEEP) // job control has stopped it
            return;
        is_final &= !could_be_woken(*thread);
    }

    schedule->has_told_of_deadlock = true;
    message_warning(
        is_final ? "deadlock: no thread can ever wake, so the program is killed"
                 : "every thread waits, and only something outside the program can wake one");
    ARRAY_FOR_EACH(thread, schedule->threads) {
        char *what = describe_wait(*thread);

        message_warning("thread %u (%s) waits for %s", (*thread)->record->number,
                        (*thread)->process->record->path, what);
        free(what);
    }

    for (size_t i = 0; is_final && i < schedule->threads.count; i++) {
        kill(schedule->threads.items[i]->process->record->pid, SIGKILL);
        repeat->run->complete = false;
    }
}
