// Prints what a program can learn of its CPU, and how much of an area `xsave` writes.
// build: gcc -O1 -static
#include <cpuid.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static void print_saved_state(void)
{
    static _Alignas(64) unsigned char area[16384];
    unsigned components, high, mask = -1;
    size_t end = sizeof area;

    __asm__("xgetbv" : "=a"(components), "=d"(high) : "c"(0));
    memset(area + 576, 0x5a, sizeof area - 576);
    __asm__ volatile("xsave %0" : "+m"(area), "+a"(mask) : "d"(-1));
    while (area[end - 1] == 0x5a)
        end--;
    printf("xcr0 %#x\nsaved %zu\nmask %#x\n", components, end, mask);
}

int main(void)
{
    unsigned eax, ebx, ecx, edx;

    __cpuid(1, eax, ebx, ecx, edx);
    printf("model %u\n", (eax >> 4 & 15) | (eax >> 12 & 0xf0));
    printf("intel %d\n", !!__builtin_cpu_is("intel"));
    printf("levels %d%d%d\n", !!__builtin_cpu_supports("sse4.2"), !!__builtin_cpu_supports("avx2"),
           !!__builtin_cpu_supports("avx512vl"));
    printf("aes %d\n", !!__builtin_cpu_supports("aes"));
    printf("caches %ld,%ld,%ld\n", sysconf(_SC_LEVEL1_DCACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE),
           sysconf(_SC_LEVEL3_CACHE_SIZE));
    printf("auxv %lu,%lu\n", getauxval(AT_HWCAP2), getauxval(AT_MINSIGSTKSZ));
    if (ecx & bit_OSXSAVE)
        print_saved_state();
    return 0;
}
