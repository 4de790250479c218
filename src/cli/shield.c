#include "cli/shield.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/driver/attach.h"
#include "target/procfs.h"
#include "util/clock.h"
#include "util/failure.h"
#include "util/message.h"
#include "util/own_signals.h"

// Yama may let us trace a descendant of ours, which our child may not.
static bool child_may_trace(pid_t target)
{
    struct thread_status status = {.parent = target};

    if (geteuid() == 0 || procfs_yama_scope() != 1)
        return true;
    while (status.parent != getpid()) {
        if (!procfs_status(status.parent, &status))
            return true;
    }
    return false;
}

static void become_tracer(pid_t shield)
{
    own_signals_finish();
    prctl(PR_SET_NAME, ATTACHED_TRACER_NAME); // `killall xtrace` is to miss it too
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != shield)
        _exit(EXIT_OWN_FAILURE);
    signal(SIGTTOU, SIG_IGN); // it writes to the terminal on the shield's behalf
    setpgid(0, 0);
}

static int await_tracer(pid_t tracer)
{
    int status;

    failure_prepare();
    while (waitpid(tracer, &status, WNOHANG) == 0) {
        siginfo_t info;
        enum own_signal effect = own_signals_take(SECOND, &info);

        if (effect == OWN_INTERRUPT)
            kill(tracer, SIGTERM);
        else if (effect == OWN_SUSPEND)
            own_signals_suspend(info.si_signo);
    }
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        message_warning("the tracing process was killed, so the program may crash");
    return status;
}

bool shield_raise(pid_t target, int *wait_status)
{
    pid_t shield = getpid();

    if (!child_may_trace(target))
        return false;
    fflush(NULL); // or what a plugin has printed would come twice
    own_signals_init();

    pid_t tracer = fork();
    if (tracer < 0)
        failure_raise("cannot start the tracing process: %m");
    if (tracer == 0)
        become_tracer(shield);
    else
        *wait_status = await_tracer(tracer);
    return tracer != 0;
}
