// Usage: patched_loop WAY ROUNDS. A loop in writable code runs with its stores going elsewhere
// until it is hot. Then it runs on, and now and then a store of that WAY changes the immediate of
// its `add`. The program prints how far the sum is from what such a loop must give.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, TARGETS = 64, PATCH_AT = 37 };

// Round r, counted down to 1, stores r's low 7 bits to targets[r % TARGETS], and then adds the
// immediate. The loop is two hot paths, since its branch goes both ways.
typedef long loop_function(long rounds, unsigned char **targets);

__asm__(".macro loop name, store\n"
        "\\name: xor %eax, %eax\n"
        "1:  mov %edi, %ecx\n"
        "    and $63, %ecx\n"
        "    mov (%rsi,%rcx,8), %rdx\n"
        "    mov %edi, %r8d\n"
        "    and $127, %r8d\n"
        "    \\store\n"
        "    test $4, %dil\n"
        "    jz 2f\n"
        "    nop\n"
        "2:  .byte 0x48, 0x05\n" // add $1, %rax
        "\\name\\()_immediate: .long 1\n"
        "    nop; nop; nop; nop\n"
        "    dec %rdi\n"
        "    jnz 1b\n"
        "    ret\n"
        ".endm\n"
        ".pushsection .rodata\n"
        "loops:\n"
        "loop plain, \"mov %r8b, (%rdx)\"\n"
        "loop far, \"sub $0x123456, %rdx; mov %r8b, 0x123456(%rdx)\"\n"
        "loop indexed, \"sub %rcx, %rdx; mov %r8b, (%rdx,%rcx)\"\n"
        "loop moved_base, \"lea -64(%rsp), %r9; movb $0, (%r9); mov %rdx, %r9; mov %r8b, (%r9)\"\n"
        "loop vector, \"movd %r8d, %xmm0; movd %xmm0, (%rdx)\"\n"
        "loop pushed, \"mov %rsp, %r9; lea 8(%rdx), %rsp; mov (%rdx), %r10;"
        " mov %r8b, %r10b; push %r10; mov %r9, %rsp\"\n"
        "loop popped, \"push %r8w; popw (%rdx)\"\n"
        // The jump ends a stretch, so the next one begins with rsp in the code.
        "loop stacked, \"mov %rsp, %r9; mov %rdx, %rsp; lea 3f(%rip), %r10; jmp *%r10;"
        " 3: mov %r8b, (%rsp); mov %r9, %rsp\"\n"
        "loop swapped, \"xchg %r8b, (%rdx)\"\n"
        "loop string, \"xchg %rdx, %rdi; xchg %r8, %rax; stosb; mov %r8, %rax; mov %rdx, %rdi\"\n"
        "waiting: mov $0, %eax\n"
        "    test %eax, %eax\n"
        "    jz waiting\n"
        "    ret\n"
        "loops_end:\n"
        ".popsection\n");

#define WAYS(X) \
    X(plain)    \
    X(far) X(indexed) X(moved_base) X(vector) X(pushed) X(stacked) X(popped) X(swapped) X(string)
#define DECLARE(name) extern const unsigned char(name)[], name##_immediate[];
#define ROW(name) {#name, name, name##_immediate},

WAYS(DECLARE)
extern const unsigned char loops[], waiting[], loops_end[];

static const struct way {
    const char *name;
    const unsigned char *start, *immediate;
} ways[] = {WAYS(ROW){"alias", plain, plain_immediate}, {"file", plain, plain_immediate}};

// `view` is where the stores go: for the last two ways, another mapping of the code's memory.
static unsigned char *map_code(const char *way, unsigned char **view)
{
    const int all = PROT_READ | PROT_WRITE | PROT_EXEC;
    int file = memfd_create("code", 0);

    if (strcmp(way, "alias") != 0 && strcmp(way, "file") != 0)
        return *view = mmap(NULL, PAGE, all, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (ftruncate(file, PAGE) != 0)
        abort();
    *view = mmap(NULL, 256 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return mmap(NULL, PAGE, all, strcmp(way, "file") ? MAP_SHARED : MAP_PRIVATE, file, 0);
}

static void *end_waiting(void *immediate)
{
    usleep(100000);
    *(volatile unsigned char *)immediate = 1;
    return NULL;
}

int main(int argc, char **argv)
{
    static unsigned char elsewhere[8];
    unsigned char *view, *targets[TARGETS];
    const struct way *way = ways;

    if (argc != 3)
        return 2;

    unsigned char *code = map_code(argv[1], &view);
    long rounds = atol(argv[2]);

    memcpy(view, loops, loops_end - loops);
    if (!strcmp(argv[1], "thread")) { // ends a loop that neither stores nor serializes
        pthread_t thread;

        pthread_create(&thread, NULL, end_waiting, view + (waiting - loops) + 1);
        printf("%d\n", ((int (*)(void))(code + (waiting - loops)))() - 1);
        return pthread_join(thread, NULL);
    }
    while (strcmp(way->name, argv[1]) != 0)
        way++;

    loop_function *loop = (loop_function *)(code + (way->start - loops));
    for (int i = 0; i < TARGETS; i++)
        targets[i] = elsewhere;

    long error = loop(rounds, targets) - rounds, immediate = 1;

    targets[PATCH_AT] = view + (way->immediate - loops);
    error += loop(4 * TARGETS, targets);
    for (long round = 4 * TARGETS; round; round--) {
        if (round % TARGETS == PATCH_AT)
            immediate = round & 127;
        error -= immediate;
    }
    printf("%ld\n", error);
}
