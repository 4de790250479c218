// A store into the very next instruction takes effect before that instruction runs.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static const unsigned char patch_and_return[] = {
    0x89, 0x3d, 1, 0, 0, 0, // mov %edi, 1(%rip)
    0xb8, 0,    0, 0, 0,    // mov $0, %eax
    0xc3,                   // ret
};

int main(void)
{
    void *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    memcpy(code, patch_and_return, sizeof patch_and_return);
    for (int value = 1; value <= 20; value++) {
        int result = ((int (*)(int))code)(value);
        if (result != value) {
            printf("patched in %d, but the instruction gave %d\n", value, result);
            return 1;
        }
    }
    puts("ok");
    return 0;
}
