// Ways in which control flow gives away a secret of 32 bits, which is the first argument, in hex.
// With a second argument, they run in a second thread.
// build: gcc -O0 -g -pthread -Wl,-z,now
#include <pthread.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>

static uint32_t secret;
static char table[256];
static jmp_buf way_back;

static uint64_t multiply(uint64_t a, uint64_t b)
{
    return a * b % 4294967291;
}

// The arm is longer than the rest of the loop, so the nearest instruction that two runs have in
// common after the branch is in the wrong round.
uint64_t square_and_multiply(uint64_t base)
{
    uint64_t result = 1;

    for (int bit = 31; bit >= 0; bit--) {
        result = multiply(result, result);
        if (secret >> bit & 1) { // the exponent's bit
            result = multiply(result, base);
            result = multiply(result, 1) + table[bit] + table[bit + 1] + table[bit + 2];
            result = multiply(result, 1) + table[bit] + table[bit + 1] + table[bit + 2];
        }
        table[bit] = 0;
    }
    return result;
}

// Only runs that both take the arm can show its lookup.
int nested(void)
{
    if (secret & 1)                 // the outer branch
        return table[secret >> 24]; // the inner lookup
    return 0;
}

static int recurse(unsigned depth)
{
    return depth ? 1 + recurse(depth - 1) : 0; // the recursion's end
}

static void stay(void)
{
}

static void leap(void)
{
    _longjmp(way_back, 1);
}

static void choose(void)
{
    void (*action)(void) =
        (void (*)(void))((uintptr_t)stay + (secret & 1) * ((uintptr_t)leap - (uintptr_t)stay));

    action(); // the indirect call
}

// Each statement parts the runs in another way. The last shows that they have met again.
int assorted(void)
{
    for (unsigned i = 0; i < (secret & 15); i++) // the loop's end
        table[i] = 0;
    recurse(secret & 15);
    if (!_setjmp(way_back))
        choose();
    stay();
    return table[secret >> 24]; // the last lookup
}

static void *use(void *unused)
{
    square_and_multiply(3);
    nested();
    assorted();
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    secret = strtoul(argv[1], NULL, 16);
    if (argc == 2)
        return use(NULL) != NULL;
    return pthread_create(&thread, NULL, use, NULL) || pthread_join(thread, NULL);
}
