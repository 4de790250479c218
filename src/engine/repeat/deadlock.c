#include "engine/repeat/deadlock.h"

#include "engine/repeat/repeat_state.h"
#include "util/message.h"

static bool could_be_woken(const struct thread *thread)
{
    const signal_set requests =
        SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGUSR1) | SIGNAL_BIT(SIGUSR2);

    return thread->repeat->wait.waker == WAKER_ANYONE || thread->process->caught & requests;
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
