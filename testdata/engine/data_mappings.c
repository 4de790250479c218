// Maps, protects and unmaps data a thousand times. Then the same address holds code, data again and
// other code. Prints what each piece of code returns.
#include <stdio.h>
#include <sys/mman.h>

enum { PAGE = 4096, ROUNDS = 1000 };

static unsigned char *map(void *address)
{
    return mmap(address, PAGE, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1, 0);
}

static int run(unsigned char *page, unsigned char result)
{
    page[0] = 0xb8; // mov eax, result
    page[1] = result;
    page[5] = 0xc3; // ret
    mprotect(page, PAGE, PROT_READ | PROT_EXEC);
    return ((int (*)(void))page)();
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        unsigned char *page = map(NULL);

        mprotect(page, PAGE, PROT_READ);
        munmap(page, PAGE);
    }

    unsigned char *page = map(NULL);
    int first = run(page, 1);
    printf("%d %d\n", first, run(map(page), 2));
    return 0;
}
