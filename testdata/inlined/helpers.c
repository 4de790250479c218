// build: gcc -O2 -g -static
// Each function marks itself with an opcode that compilers do not use, so that its share follows
// from the source: main calls `work` 10 times.

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#define INLINED static inline __attribute__((always_inline))
#define MARK(times) __asm__ volatile(".rept " #times "; cmc; .endr" ::: "cc")

__attribute__((noinline)) void callee(void)
{
    MARK(50);
}

INLINED void inner(void)
{
    MARK(1);
}

INLINED void outer(void)
{
    MARK(10);
    inner();
    callee();
    inner();
}

INLINED void jumper(void)
{
    MARK(20);
    callee();
}

// It has an out-of-line copy too.
INLINED void both(void)
{
    MARK(100);
}

void (*volatile pointer)(void) = both;

INLINED void pointer_jumper(void)
{
    MARK(30);
    pointer();
}

__attribute__((noinline)) void work(void)
{
    MARK(3);
    outer();
    inner();
    both();
    callee();
    jumper();
}

__attribute__((noinline)) void other_work(void)
{
    MARK(5);
    pointer_jumper();
}

static void handler(int number)
{
    (void)number;
    MARK(7);
}

INLINED void interrupted(long pid)
{
    long call = SYS_kill;

    __asm__ volatile("syscall" : "+a"(call) : "D"(pid), "S"(SIGUSR1) : "rcx", "r11", "memory");
    MARK(2);
}

int main(void)
{
    for (int i = 0; i < 10; i++)
        work();
    other_work();
    signal(SIGUSR1, handler);
    interrupted(getpid());
    MARK(4);
    return 0;
}
