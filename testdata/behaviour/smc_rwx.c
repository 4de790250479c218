// Code in a writable and executable page takes effect each time it is rewritten,
// even after it has run many times.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

int main(void)
{
    static const unsigned char template[] = {0xb8, 0, 0, 0, 0, 0xc3}; // mov $0, %eax; ret
    unsigned char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    memcpy(code, template, sizeof template);
    for (int version = 1; version <= 10; version++) {
        code[1] = version;
        for (int call = 0; call < 100; call++) {
            int result = ((int (*)(void))code)();
            if (result != version) {
                printf("version %d of the code returned %d\n", version, result);
                return 1;
            }
        }
    }
    puts("ok");
    return 0;
}
