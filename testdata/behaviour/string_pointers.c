// `scas` and `cmps` move their pointers. Here they do so between operands that are far from a code
// cache, in code that leaves a translator no register to spare.
// build: gcc -O1 -static-pie
#include <stdio.h>

enum { ROUNDS = 8 };

static char text[ROUNDS];
static int far;

#define CROWDED(instruction, from, to)                          \
    __asm__ volatile(".rept %c[rounds]\n"                       \
                     "incl %[far]\n" instruction "\n"           \
                     ".irp register, rax, rcx, rdx, rbx, rbp\n" \
                     "xchg %%\\register, %%r8\n"                \
                     ".endr\n"                                  \
                     ".endr\n"                                  \
                     : "+S"(from), "+D"(to), [far] "+m"(far)    \
                     : [rounds] "i"(ROUNDS)                     \
                     : "rax", "rcx", "rdx", "rbx", "rbp", "r8", "cc", "memory")

int main(void)
{
    char *from = text, *to = text;

    CROWDED("cmpsb", from, to);
    if (from != text + ROUNDS || to != text + ROUNDS)
        return 1;
    to = text;
    CROWDED("scasb", from, to);
    if (to != text + ROUNDS)
        return 2;
    puts("ok");
}
