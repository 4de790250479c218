// Runs code in each kind of place: itself, a PLT stub, the vDSO and memory that it has filled.
// Given an argument, it then deletes its own file.
// build: gcc -O1 -g -static -fno-inline
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static void run_generated_code(void)
{
    static const unsigned char three_instructions[] = {0x90, 0x90, 0xc3}; // nop; nop; ret
    void *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    memcpy(code, three_instructions, sizeof three_instructions);
    ((void (*)(void))code)();
}

int main(int argc, char **argv)
{
    run_generated_code();
    time(NULL);
    if (argc > 1)
        unlink(argv[0]);
    return strlen(argv[0]) == 0;
}
