#include "target/launch.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "target/aslr.h"
#include "target/stop.h"
#include "target/tracee.h"
#include "util/message.h"

static _Noreturn void become_program(const struct launch *launch, int channel)
{
    char go;

    if (read(channel, &go, 1) == 1) {
        int error = launch->aslr ? 0 : aslr_turn_off();

        send(channel, &error, sizeof error, MSG_NOSIGNAL);
        // The path has a slash. Unlike execve, this hands a script with no #! line to the shell.
        execvpe(launch->path, launch->argv, launch->envp);
        error = errno;
        send(channel, &error, sizeof error, MSG_NOSIGNAL);
    }
    _exit(EXIT_OWN_FAILURE);
}

static bool take_hold(const struct launch *launch, pid_t pid)
{
    if (!tracee_seize(pid, true)) {
        tracee_explain_refusal(launch->path, pid, true);
        return false;
    }
    if (launch->cpus && sched_setaffinity(pid, sizeof *launch->cpus, launch->cpus) < 0) {
        message_error("--cpus: %s",
                      errno == EINVAL ? "none of these CPUs is available here" : strerror(errno));
        return false;
    }
    return true;
}

bool launch_fork(const struct launch *launch, struct child *child)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        message_error("cannot start %s: %m", launch->path);
        return false;
    }
    *child = (struct child){.pid = fork(), .channel = ends[0]};
    if (child->pid == 0) {
        close(ends[0]);
        become_program(launch, ends[1]);
    }
    if (child->pid < 0)
        message_error("cannot start %s: %m", launch->path);
    close(ends[1]);
    if (child->pid < 0 || !take_hold(launch, child->pid)) {
        launch_cancel(child);
        return false;
    }
    return true;
}

static int explain_failure(const struct launch *launch, int channel)
{
    int error;

    if (recv(channel, &error, sizeof error, MSG_DONTWAIT) != sizeof error) {
        message_error("cannot run %s: it was killed before its first instruction", launch->path);
        return EXIT_CANNOT_RUN;
    }
    message_error("cannot run %s: %s", launch->path, strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

// Passes on the child's stops until it has exec'd (true) or ended.
static bool reach_exec(pid_t pid)
{
    int status;

    while (waitpid(pid, &status, __WALL) == pid) {
        struct stop stop = stop_decode(pid, status);

        if (stop.kind == STOP_EXEC || stop.kind == STOP_ENDED)
            return stop.kind == STOP_EXEC;
        tracee_resume(pid, stop.kind == STOP_JOB_CONTROL ? PTRACE_LISTEN : PTRACE_CONT,
                      stop.kind == STOP_SIGNAL ? stop.signal : 0);
    }
    return false;
}

int launch_proceed(const struct launch *launch, struct child *child)
{
    send(child->channel, "", 1, MSG_NOSIGNAL);

    bool started = reach_exec(child->pid);
    int aslr_error = 0;
    recv(child->channel, &aslr_error, sizeof aslr_error, MSG_DONTWAIT);
    if (started && !launch->aslr && aslr_applies_to(child->pid)) {
        aslr_warn(launch->path, aslr_error);
        if (launch->needs_fixed_addresses) {
            message_error("--repeatable needs fixed addresses; --isa alone does not");
            launch_cancel(child);
            return EXIT_OWN_FAILURE;
        }
    }

    int status = started ? 0 : explain_failure(launch, child->channel);
    close(child->channel);
    child->channel = -1;
    return status;
}

void launch_cancel(struct child *child)
{
    close(child->channel);
    child->channel = -1;
    if (child->pid > 0) {
        kill(child->pid, SIGKILL);
        reach_exec(child->pid);
    }
}
