// Misses of every kind, at addresses that are the same under xtrace and under Valgrind: there is no
// C library, and the stack is an array. It has nothing that Valgrind's translator would count in a
// way of its own, unless STRINGS is defined.
//
// build: gcc -O1 -static -nostdlib -fno-pie -fno-stack-protector -fno-if-conversion
#include <stdint.h>

#ifndef ROUNDS
#define ROUNDS 300
#endif
#define APART __attribute__((noipa))

typedef uint64_t __attribute__((aligned(1), may_alias)) unaligned;

__attribute__((aligned(64))) char stack[4096];
static volatile unsigned char memory[1 << 16];
static volatile unsigned rounds = ROUNDS;
static uint64_t seed = 1;

APART static unsigned next_random(void)
{
    seed = seed * 6364136223846793005 + 1442695040888963407;
    return seed >> 40;
}

APART static void scatter(unsigned at)
{
    memory[at % sizeof memory] = memory[at / 8 % 4096] + 1;
}

APART static void straddle(unsigned at)
{
    *(volatile unaligned *)&memory[at % 2048] = *(volatile unaligned *)&memory[at % 8192 | 60];
}

APART static void modify(unsigned at)
{
    __asm__ volatile("addb $1, %0" : "+m"(memory[at % 16384]));
}

APART static void sprawl(unsigned at)
{
    __asm__ volatile(".rept 24\n lea 0x12345(%q0,%q0,2), %0\n .endr" : "+r"(at));
    seed += at & 2;
}

APART static void choose(unsigned at)
{
    for (; at % 5; at /= 5) {
        if (at & 8)
            memory[at % 512] = 0;
    }
}

#ifdef STRINGS
APART static void repeat(unsigned at)
{
    volatile unsigned char *to = &memory[at % 30000 + 4096], *from = &memory[at % 7 * 1024 + 4096];
    uint64_t count = at % 64 ? at % 40 : 300;

    if (at & 256)
        __asm__ volatile("std; rep movsq; cld" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
    else if (at & 512)
        __asm__ volatile("rep movsl" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
    else
        __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(at) : "memory");
}

APART static void lock(unsigned at)
{
    __asm__ volatile("lock incb %0" : "+m"(memory[at % 16384]));
    __asm__ volatile("xchg %b1, %0" : "+m"(memory[at % 32768]), "+q"(at));
}

// The comparison ends it, never the count.
APART static void search(unsigned at)
{
    static const char text[] = "0123456789abcdefghijklmnopqrstuvwxyz";
    const char *from = text;
    uint64_t count = rounds + sizeof text;

    __asm__ volatile("repne scasb"
                     : "+D"(from), "+c"(count)
                     : "a"(text[at % sizeof text])
                     : "memory");
}
#endif

static void (*const volatile jobs[])(unsigned) = {
    scatter, straddle, modify, sprawl, choose, scatter,
#ifdef STRINGS
    repeat,  lock,     search,
#endif
};

APART void work(void)
{
    for (unsigned i = rounds; i; i--) {
        unsigned at = next_random();

        jobs[at % (sizeof jobs / sizeof *jobs)](next_random());
    }
}

APART void again(void)
{
    for (unsigned i = rounds / 4; i; i--)
        scatter(next_random());
}

__asm__(".globl _start\n"
        ".type _start, @function\n"
        "_start: lea stack + 4096(%rip), %rsp\n"
        "call work\n"
        "call again\n"
        "mov $60, %eax\n"
        "xor %edi, %edi\n"
        "syscall\n"
        ".size _start, . - _start");
