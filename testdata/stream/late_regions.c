// Works for 20 million instructions, and then for as many in 10,000 entries of a named region.
#include <xtrace/marks.h>

#define WORK(rounds) \
    __asm__ volatile("mov %0, %%ecx; 1: dec %%ecx; jnz 1b" : : "i"(rounds) : "rcx", "cc")

int main(void)
{
    WORK(10000000);
    XTRACE_BEGIN("outer");
    for (int i = 0; i < 10000; i++) {
        XTRACE_BEGIN("inner");
        WORK(1000);
        XTRACE_END();
    }
    XTRACE_END();
    return 0;
}
