// A read interrupted by a signal is restarted with SA_RESTART and fails with EINTR without it.
// counts: vary with timing
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

long raw_read(int fd, void *buffer, size_t size);
extern char read_syscall[], read_done[];
__asm__(".text\n"
        "raw_read:     xor %eax, %eax\n"
        "read_syscall: syscall\n"
        "read_done:    ret\n");

static const struct itimerval soon = {.it_value.tv_usec = 20000};
static int pipe_fds[2];
static volatile int alarms;
static char *volatile resume_at;

// Supplies a byte once the read has been interrupted, and otherwise tries again later.
static void on_alarm(int sig, siginfo_t *info, void *context)
{
    char *rip = (char *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];

    if (rip == resume_at || ++alarms >= 100)
        (void)!write(pipe_fds[1], "x", 1);
    else
        setitimer(ITIMER_REAL, &soon, NULL);
}

static long interrupted_read(int flags)
{
    struct sigaction action = {.sa_sigaction = on_alarm, .sa_flags = SA_SIGINFO | flags};
    char byte;

    resume_at = flags & SA_RESTART ? read_syscall : read_done;
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &soon, NULL);
    return raw_read(pipe_fds[0], &byte, 1);
}

int main(void)
{
    if (pipe(pipe_fds) != 0) {
        perror("pipe");
        return 1;
    }
    long restarted = interrupted_read(SA_RESTART);
    long failed = interrupted_read(0);
    if (restarted != 1 || failed != -EINTR || alarms >= 100) {
        printf("read gave %ld with SA_RESTART and %ld without, %d alarms arrived elsewhere\n",
               restarted, failed, alarms);
        return 1;
    }
    puts("ok");
    return 0;
}
