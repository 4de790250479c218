// The function `touch` writes to known numbers of lines in each kind of area. With an argument, a
// forked child does the same.
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LINE = 64, PAGE = 4096 };

static _Alignas(PAGE) char initialised[PAGE] = {1}, zeroed[64 * PAGE];

// It leaves by a jump, so that it does not touch the stack.
void touch(void *start, long lines, void *back);
__asm__(".text\n.balign 64\n.type touch, @function\n"
        "touch: movb $1, (%rdi)\n add $64, %rdi\n dec %rsi\n jnz touch\n"
        " add $8, %rsp\n jmp *%rdx\n");

static void touch_lines(void *start, long lines)
{
    __asm__ volatile("sub $128, %%rsp\n lea 1f(%%rip), %%rdx\n call touch\n1: add $128, %%rsp"
                     : "+D"(start), "+S"(lines)
                     :
                     : "rdx", "memory");
}

static void *map(int flags)
{
    return mmap(NULL, PAGE, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
}

static void *touch_stack(void *unused)
{
    _Alignas(PAGE) char local[PAGE];

    touch_lines(local, 3);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    if (argc > 1 && fork())
        wait(NULL);

    // Stack: 6 lines in 2 pages.
    touch_stack(NULL);
    pthread_create(&thread, NULL, touch_stack, NULL);
    pthread_join(thread, NULL);

    // Globals: 75 lines in 3 pages.
    touch_lines(initialised, 5);
    touch_lines(zeroed + 60 * PAGE, 70);
    touch_lines(zeroed + 60 * PAGE, 10);

    // Other: 13 lines in 2 pages.
    char *file = mmap(NULL, PAGE, PROT_WRITE, MAP_PRIVATE, open(argv[0], O_RDONLY), 0);
    touch_lines(file, 2);
    touch_lines(map(MAP_SHARED), 11);

    // Heap: 24 lines in 2 pages, of which one has the address that the file had.
    munmap(file, PAGE);
    touch_lines(mmap(file, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4);
    touch_lines(aligned_alloc(PAGE, PAGE), 20);
}
