// Code that is never writable is changed through /proc/self/mem, as some JIT compilers do.
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void)
{
    void *page = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int memory = open("/proc/self/mem", O_RDWR);

    for (char value = 1; value < 5; value++) {
        char code[] = {'\xb8', value, 0, 0, 0, '\xc3'}; // mov eax, value; ret

        if (pwrite(memory, code, sizeof code, (off_t)(uintptr_t)page) < 0)
            break; // the kernel may forbid it
        if (((int (*)(void))page)() != value) {
            puts("the old code ran");
            return 1;
        }
    }
    puts("ok");
    return 0;
}
