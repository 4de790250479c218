// Sorts, hashes and recurses without what Valgrind traces in its own way: no C library, no lock or
// rep prefix, no load whose value is unused, and a stack at a fixed address.
// build: gcc -O1 -nostdlib -static -fno-stack-protector -fno-builtin -fcf-protection=none
#include <stdint.h>

enum { COUNT = 64 };

typedef uint32_t quad __attribute__((vector_size(16)));

char stack[1 << 14] __attribute__((aligned(16)));
static uint32_t numbers[COUNT] __attribute__((aligned(16)));
static uint16_t histogram[16];
static volatile uint8_t bytes[COUNT];
static volatile double mean;

__attribute__((noinline)) static void sort(uint32_t *first, uint32_t *last)
{
    uint32_t *boundary = first;

    if (first >= last)
        return;
    for (uint32_t *at = first; at <= last; at++) {
        if (*at <= *last) {
            uint32_t held = *at;

            *at = *boundary;
            *boundary++ = held;
        }
    }
    sort(first, boundary - 2);
    sort(boundary, last);
}

static void tally(uint32_t number)
{
    histogram[number % 16]++;
    bytes[number % COUNT] = number;
}

static void (*volatile visit)(uint32_t) = tally;

int work(void)
{
    uint32_t seed = 1;
    quad sum = {0};

    for (int i = 0; i < COUNT; i++)
        numbers[i] = (seed = seed * 1103515245 + 12345) >> 12;
    sort(numbers, numbers + COUNT - 1);
    for (int i = 0; i < COUNT; i++)
        visit(numbers[i]);
    for (int i = 0; i < COUNT; i += 4)
        sum += *(volatile quad *)&numbers[i];
    mean = (double)(sum[0] + histogram[3]) / COUNT;
    return numbers[0] > numbers[1];
}

__asm__(".globl _start\n"
        "_start: lea stack+16384(%rip), %rsp\n"
        "    call work\n"
        "    mov %eax, %edi\n"
        "    mov $60, %eax\n"
        "    syscall\n");
