// build: gcc -O1 -static
// A JIT compiler in small. Its arguments are commands, which it carries out in order:
//
//     make SLOT COUNT    writes a function with that many marks (cmc) into a slot
//     run SLOT           calls it
//     map SLOT NAME      names it in the perf map
//     dump SLOT NAME     names it in the jitdump file, which is buffered until the exit
//     move SLOT FROM     copies a function, and says so in the jitdump file
//     junk FILE TEXT     adds the text to "map" or to "dump"
//     fork               goes on in a child up to its `exit`, and then after that
//     wait               says "ready", and waits for a byte of input
//
// It prints its pid first.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SLOT_SIZE = 256, SLOTS = 16, CMC = 0xf5, RET = 0xc3 };

static unsigned char *slots;
static FILE *dump;

static void add_to_map(const char *text)
{
    char path[64];

    sprintf(path, "/tmp/perf-%d.map", getpid());

    FILE *map = fopen(path, "a");
    fputs(text, map);
    fclose(map);
}

static FILE *open_dump(void)
{
    uint32_t header[10] = {0x4a695444, 1, sizeof header, 62, 0, getpid()};
    char path[64];

    if (dump)
        return dump;
    sprintf(path, "jit-%d.dump", getpid());
    dump = fopen(path, "w+");
    (void)mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);
    fwrite(header, sizeof header, 1, dump);
    return dump;
}

static void add_to_dump(uint32_t kind, const uint64_t *fields, size_t count, const char *name)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);

    uint64_t size = 8 * (3 + count) + (name ? strlen(name) + 1 : 0);
    uint64_t head[] = {kind | size << 32, now.tv_sec * 1000000000 + now.tv_nsec, getpid()};
    fwrite(head, sizeof head, 1, open_dump());
    fwrite(fields, sizeof *fields, count, dump);
    if (name)
        fwrite(name, strlen(name) + 1, 1, dump);
}

// The marks of functions of different lengths lie at different addresses.
static void make(unsigned char *code, int count)
{
    memset(code, RET, SLOT_SIZE);
    code[0] = 0xeb; // jmp
    code[1] = count;
    memset(code + 2 + count, CMC, count);
}

static void carry_out(const char *command, const char *first, const char *second)
{
    unsigned char *code = slots + SLOT_SIZE * atoi(first);
    uint64_t address = (uintptr_t)code;
    char line[256];

    if (!strcmp(command, "make")) {
        make(code, atoi(second));
    } else if (!strcmp(command, "map")) {
        snprintf(line, sizeof line, "%lx %x %s\n", address, SLOT_SIZE, second);
        add_to_map(line);
    } else if (!strcmp(command, "dump")) {
        add_to_dump(0, (uint64_t[]){address, address, SLOT_SIZE, atoi(first)}, 4, second);
    } else if (!strcmp(command, "move")) {
        unsigned char *old = slots + SLOT_SIZE * atoi(second);

        memcpy(code, old, SLOT_SIZE);
        add_to_dump(1, (uint64_t[]){address, (uintptr_t)old, address, SLOT_SIZE, atoi(second)}, 5,
                    NULL);
    } else if (!strcmp(first, "map")) {
        add_to_map(second);
    } else {
        fputs(second, open_dump());
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    slots = mmap(NULL, SLOTS * SLOT_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    dprintf(1, "%d\n", getpid());
    while (*++argv && strcmp(*argv, "exit") != 0) {
        if (!strcmp(*argv, "run")) {
            ((void (*)(void))(slots + SLOT_SIZE * atoi(*++argv)))();
        } else if (!strcmp(*argv, "wait")) {
            dprintf(1, "ready\n");
            getchar();
        } else if (strcmp(*argv, "fork") != 0) {
            carry_out(argv[0], argv[1], argv[2]);
            argv += 2;
        } else if (fork()) {
            wait(NULL);
            while (strcmp(*argv, "exit") != 0)
                argv++;
        } else {
            dprintf(1, "%d\n", getpid());
        }
    }
    return 0;
}
