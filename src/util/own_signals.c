#include "util/own_signals.h"

#include <stddef.h>

#include "util/array.h"
#include "util/clock.h"

static const struct {
    int signal;
    enum own_signal meaning;
} meanings[] = {
    {SIGINT, OWN_INTERRUPT},  {SIGTERM, OWN_INTERRUPT}, {SIGHUP, OWN_INTERRUPT},
    {SIGQUIT, OWN_INTERRUPT}, {SIGTSTP, OWN_SUSPEND},   {SIGTTIN, OWN_SUSPEND},
    {SIGTTOU, OWN_SUSPEND},   {SIGUSR1, OWN_RELAY},     {SIGUSR2, OWN_RELAY},
    {SIGCHLD, OWN_NONE},
};

static sigset_t taken, original;
static bool interrupted;

void own_signals_init(void)
{
    sigemptyset(&taken);
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        sigaddset(&taken, meanings[i].signal);
    sigprocmask(SIG_BLOCK, &taken, &original);
    // If it were ignored, no stop would wake us and no status would be kept for us.
    signal(SIGCHLD, SIG_DFL);
}

void own_signals_finish(void)
{
    while (sigtimedwait(&taken, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &original, NULL);
}

// nohup, and a shell that starts us in the background, ask us to disregard the terminal.
static bool is_disregarded(const siginfo_t *info)
{
    struct sigaction action;

    sigaction(info->si_signo, NULL, &action);
    return action.sa_handler == SIG_IGN && (info->si_signo == SIGHUP || info->si_code == SI_KERNEL);
}

enum own_signal own_signals_take(uint64_t nanoseconds, siginfo_t *info)
{
    struct timespec limit = {(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
    int signal = sigtimedwait(&taken, info, &limit);

    for (size_t i = 0; i < COUNT_OF(meanings); i++) {
        if (meanings[i].signal == signal && signal != SIGCHLD && !is_disregarded(info)) {
            interrupted |= meanings[i].meaning == OWN_INTERRUPT;
            return meanings[i].meaning;
        }
    }
    return OWN_NONE;
}

bool own_signals_interrupted(void)
{
    sigset_t pending;

    sigpending(&pending);
    for (size_t i = 0; i < COUNT_OF(meanings); i++) {
        if (meanings[i].meaning == OWN_INTERRUPT && sigismember(&pending, meanings[i].signal) &&
            !is_disregarded(&(siginfo_t){.si_signo = meanings[i].signal}))
            return true;
    }
    return interrupted;
}

void own_signals_suspend(int signal)
{
    sigset_t only;

    sigemptyset(&only);
    sigaddset(&only, signal);
    raise(signal);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}
