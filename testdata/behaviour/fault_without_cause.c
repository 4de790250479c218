// A SIGSEGV that no instruction raised is delivered all the same: one that the program queues for
// itself, as crash handlers do, and one for a signal whose frame cannot be written.
// build: gcc -O1 -D_GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static volatile int faults;

static void on_fault(int number)
{
    faults += number == SIGSEGV;
}

static void queue_fault(void)
{
    siginfo_t info = {.si_signo = SIGSEGV, .si_code = SEGV_MAPERR};

    syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), SIGSEGV, &info);
}

int main(void)
{
    stack_t unwritable = {.ss_size = 1 << 16};
    sigset_t segv;

    signal(SIGSEGV, on_fault);
    queue_fault();

    sigemptyset(&segv);
    sigaddset(&segv, SIGSEGV);
    sigprocmask(SIG_BLOCK, &segv, NULL);
    queue_fault();
    sigprocmask(SIG_UNBLOCK, &segv, NULL);

    unwritable.ss_sp =
        mmap(NULL, unwritable.ss_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaltstack(&unwritable, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);

    if (faults != 3) {
        printf("%d of 3 signals came\n", faults);
        return 1;
    }
    puts("ok");
    return 0;
}
