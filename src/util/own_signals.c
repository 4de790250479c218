#include "util/own_signals.h"

#include <stddef.h>

#include "util/clock.h"

// Static, like the signal mask that it describes.
static struct {
    sigset_t taken, original;
    bool interrupted;
} own;

static enum own_signal meaning_of(int signal)
{
    switch (signal) {
    case SIGINT:
    case SIGTERM:
    case SIGHUP:
    case SIGQUIT:
        return OWN_INTERRUPT;
    case SIGTSTP:
    case SIGTTIN:
    case SIGTTOU:
        return OWN_SUSPEND;
    case SIGUSR1:
    case SIGUSR2:
        return OWN_RELAY;
    default:
        return OWN_NONE;
    }
}

// The other signals that would end us. Those of crashes are failure_prepare's.
static bool would_be_fatal(int signal)
{
    struct sigaction action;

    return (signal == SIGALRM || signal == SIGVTALRM || signal == SIGPROF || signal == SIGXCPU ||
            signal == SIGIO || signal == SIGPWR || signal == SIGSTKFLT || signal == SIGPIPE ||
            signal == SIGXFSZ || signal >= SIGRTMIN) &&
           sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_DFL;
}

void own_signals_init(void)
{
    sigemptyset(&own.taken);
    sigaddset(&own.taken, SIGCHLD);
    for (int signal = 1; signal < NSIG; signal++) {
        if (meaning_of(signal) || would_be_fatal(signal))
            sigaddset(&own.taken, signal);
    }
    sigprocmask(SIG_BLOCK, &own.taken, &own.original);
    // If it were ignored, no stop would wake us and no status would be kept for us.
    signal(SIGCHLD, SIG_DFL);
}

void own_signals_finish(void)
{
    while (sigtimedwait(&own.taken, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &own.original, NULL);
}

// nohup, and a shell that starts us in the background, ask us to disregard the terminal.
static bool is_disregarded(const siginfo_t *info)
{
    struct sigaction action;

    sigaction(info->si_signo, NULL, &action);
    return action.sa_handler == SIG_IGN && (info->si_signo == SIGHUP || info->si_code == SI_KERNEL);
}

// For one of the signals that we take.
static enum own_signal effect_of(const siginfo_t *info)
{
    if (info->si_signo == SIGCHLD || is_disregarded(info))
        return OWN_NONE;
    return meaning_of(info->si_signo) ? meaning_of(info->si_signo) : OWN_INTERRUPT;
}

enum own_signal own_signals_take(uint64_t nanoseconds, siginfo_t *info)
{
    struct timespec limit = {(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
    enum own_signal effect =
        sigtimedwait(&own.taken, info, &limit) > 0 ? effect_of(info) : OWN_NONE;

    own.interrupted |= effect == OWN_INTERRUPT;
    return effect;
}

bool own_signals_interrupted(void)
{
    sigset_t pending;

    sigpending(&pending);
    for (int signal = 1; signal < NSIG; signal++) {
        if (sigismember(&pending, signal) == 1 && sigismember(&own.taken, signal) == 1 &&
            effect_of(&(siginfo_t){.si_signo = signal}) == OWN_INTERRUPT)
            return true;
    }
    return own.interrupted;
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
