// A restartable sequence reaches its commit within a few attempts instead of aborting forever.
// Where rseq is not registered, the same code runs as ordinary instructions.
// counts: vary with timing
#include <stdio.h>
#include <sys/rseq.h>

// Returns 1 after adding one to *counter, or 0 if the sequence was aborted.
int try_increment(void *rseq_cs_field, long *counter);
__asm__(".data\n"
        ".balign 32\n"
        "descriptor: .long 0, 0\n"
        "    .quad begin, committed - begin, aborted\n"
        ".text\n"
        "try_increment:\n"
        "    lea descriptor(%rip), %rax\n"
        "    mov %rax, (%rdi)\n"
        "begin:\n"
        "    mov (%rsi), %rax\n"
        "    inc %rax\n"
        "    mov %rax, (%rsi)\n"
        "committed:\n"
        "    mov $1, %eax\n"
        "    ret\n"
        "    .long 0x53053053\n" // RSEQ_SIG
        "aborted:\n"
        "    xor %eax, %eax\n"
        "    ret\n");

int main(void)
{
    struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    long counter = 0;
    int commits = 0, attempts = 0;

    for (; commits < 100 && attempts < 1000; attempts++)
        commits += try_increment(&area->rseq_cs, &counter);
    if (commits != 100 || counter != 100) {
        printf("%d commits in %d attempts, counter is %ld\n", commits, attempts, counter);
        return 1;
    }
    puts("ok");
    return 0;
}
