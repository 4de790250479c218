// Misses of every kind, branches that are hard to predict, and each instruction that Valgrind's
// tools count in a way of their own.
// build: gcc -O2 -g -static -nostdlib -fno-pie -fno-stack-protector -fno-tree-vectorize
#include "bare.h"

enum { WORDS = 1 << 15 };

static unsigned table[WORDS], seed = 1;
static char from[3000], to[3000];

KEPT static unsigned next_random(void)
{
    return (seed = seed * 1103515245 + 12345) >> 8;
}

KEPT static unsigned fibonacci(unsigned n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

KEPT static unsigned scatter(unsigned n)
{
    return table[next_random() % WORDS] += n;
}

KEPT static unsigned jumper(unsigned n)
{
    return scatter(n + 1);
}

KEPT static unsigned atomics(unsigned n)
{
    unsigned *word = &table[next_random() % WORDS],
             old = __atomic_fetch_add(word, n, __ATOMIC_SEQ_CST);

    __atomic_compare_exchange_n(word + (word == table), &old, n, 0, __ATOMIC_SEQ_CST,
                                __ATOMIC_SEQ_CST);
    return old + __atomic_exchange_n(word, n, __ATOMIC_SEQ_CST);
}

KEPT static unsigned strings(unsigned n)
{
    unsigned long count = n % 200;
    char *source = from + n % 1000, *target = to + n % 777;

    __asm__ volatile("rep movsb" : "+S"(source), "+D"(target), "+c"(count) : : "memory");
    count = n % 9;
    __asm__ volatile("rep stosq" : "+D"(target), "+c"(count) : "a"(0L) : "memory");
    return count;
}

KEPT static unsigned unaligned(unsigned n)
{
    unsigned long value;

    __builtin_memcpy(&value, (char *)table + next_random() % (WORDS - 8), sizeof value);
    return value >> n % 32;
}

int main(void)
{
    static unsigned (*const steps[])(unsigned) = {scatter, jumper, atomics, strings, unaligned};
    unsigned sum = fibonacci(10);

    for (int i = 0; i < 400; i++) {
        unsigned n = next_random();

        sum += steps[n % 5](n);
        if (n & 64)
            sum += fibonacci(n % 4);
    }
    table[0] = sum;
    return 0;
}
