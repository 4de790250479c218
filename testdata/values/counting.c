// Stores the numbers from 1 to 10,000 in one place, and reads each back. Then it copies a buffer
// that is longer than one part of a string, and whose bytes are those numbers' lowest.
#include <stdint.h>

enum { COUNT = 10000, LONG = 150000 };

volatile uint32_t cell;
static uint8_t from[LONG], to[LONG];

__attribute__((noinline)) uint32_t count(void)
{
    uint32_t sum = 0;

    for (uint32_t i = 1; i <= COUNT; i++) {
        cell = i;
        sum += cell;
    }
    return sum;
}

__attribute__((noinline)) void copy(void *destination, const void *source, uint64_t size)
{
    __asm__ volatile("rep movsb" : "+D"(destination), "+S"(source), "+c"(size) : : "memory");
}

int main(void)
{
    for (uint32_t i = 0; i < LONG; i++)
        from[i] = i;
    copy(to, from, LONG);
    return count() != COUNT * (COUNT + 1) / 2;
}
