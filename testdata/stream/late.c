// With -DLIBRARY -shared, a library whose `late` and whose IFUNC `picked` run `divpd` once a call.
// Otherwise a program that loads that library twice, and calls the first 2 times and the second 3
// times after each load.
#ifdef LIBRARY
void late(void)
{
    __asm__ volatile("divpd %%xmm0, %%xmm0" ::: "xmm0");
}

static void variant(void)
{
    __asm__ volatile("divpd %%xmm1, %%xmm1" ::: "xmm1");
}

static void (*pick(void))(void)
{
    return variant;
}

void picked(void) __attribute__((ifunc("pick")));
#else
#include <dlfcn.h>

static void call(void *library, const char *name, int times)
{
    void (*function)(void) = (void (*)(void))dlsym(library, name);

    while (times--)
        function();
}

int main(int argc, char **argv)
{
    for (int load = 0; load < 2; load++) {
        void *library = dlopen(argv[argc - 1], RTLD_NOW);

        call(library, "late", 2);
        call(library, "picked", 3);
        dlclose(library);
    }
}
#endif
