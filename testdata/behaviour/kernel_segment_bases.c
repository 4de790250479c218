// fs and gs with bases that a program can set and a tracer cannot.
// build: gcc -O1 -static -fno-stack-protector -mfsgsbase
#include <immintrin.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

#include "../driver/check.h"

enum { HAS_FSGSBASE = 1 << 1 };

static const long value = 42;

// With no use of thread-local storage, since fs may not lead there.
static void call_and_loop(void)
{
    long number = SYS_getppid;

    __asm__ volatile("syscall" : "+a"(number) : : "rcx", "r11", "memory");
    for (volatile int i = 0; i < 10; i++)
        continue;
}

static void try_base(unsigned long base)
{
    unsigned long own_fs = _readfsbase_u64(), fs;
    long seen;

    _writegsbase_u64(base);
    call_and_loop();
    __asm__ volatile("mov %%gs:(%1), %0" : "=r"(seen) : "r"((unsigned long)&value - base));
    CHECK(_readgsbase_u64() == base && seen == value);

    _writegsbase_u64(0);
    _writefsbase_u64(base);
    call_and_loop();
    fs = _readfsbase_u64();
    _writefsbase_u64(own_fs);
    CHECK(fs == base && _readgsbase_u64() == 0);
}

int main(void)
{
    if (getauxval(AT_HWCAP2) & HAS_FSGSBASE) {
        try_base(-4096UL);
        // Some CPUs want the offset from the base to be canonical too.
        try_base(0xffff800040000000);
        try_base(0x7ffffffff000);
        try_base(0x7fffffffefff);
    }
    say("ok");
    return 0;
}
