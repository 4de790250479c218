// Cachegrind's requests, which Debian 12's headers are too old to have.
// build: gcc -O2 -g -static -nostdlib -fno-pie -fno-stack-protector
#include "bare.h"
#include "rounds.h"

enum { START = 'C' << 24 | 'G' << 16, STOP };

static void request(long code)
{
    long words[6] = {code}, answer = 0;

    __asm__ volatile(
        "rol $3, %%rdi; rol $13, %%rdi; rol $61, %%rdi; rol $51, %%rdi; xchg %%rbx, %%rbx"
        : "+d"(answer)
        : "a"(words)
        : "cc", "memory");
}

int main(void)
{
    work(1);
    request(START);
    work(2);
    request(STOP);
    work(4);
    request(START);
    work(8);
    return 0;
}
