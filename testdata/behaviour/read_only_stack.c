// A return only reads the stack. A fault while SIGSEGV is blocked would cost its handler.
#include <signal.h>
#include <stdio.h>

void return_through_table(void);
__asm__(".text\n"
        "return_through_table:\n"
        "    mov %rsp, %rdx\n"
        "    lea 3f(%rip), %rsp\n"
        "    ret\n"
        "1:  ret\n"
        "2:  mov %rdx, %rsp\n"
        "    ret\n"
        ".section .data.rel.ro, \"aw\"\n"
        ".balign 8\n"
        "3:  .quad 1b, 2b\n"
        ".text\n");

static void on_fault(int signal)
{
    (void)signal;
}

int main(void)
{
    struct sigaction after;
    sigset_t faults;

    signal(SIGSEGV, on_fault);
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigprocmask(SIG_BLOCK, &faults, NULL);
    return_through_table();
    sigaction(SIGSEGV, NULL, &after);
    puts(after.sa_handler == on_fault ? "ok" : "the handler is gone");
    return after.sa_handler != on_fault;
}
