// The vDSO is present, and its clock_gettime returns a time between two readings from the kernel.
// counts: vary with timing
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long nanoseconds(struct timespec time)
{
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

int main(void)
{
    void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
    int (*vdso_gettime)(clockid_t, struct timespec *) =
        vdso ? dlsym(vdso, "__vdso_clock_gettime") : NULL;

    if (!getauxval(AT_SYSINFO_EHDR) || !vdso_gettime) {
        puts("there is no vDSO");
        return 1;
    }
    for (int i = 0; i < 10; i++) {
        struct timespec before, now = {0}, after;

        syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &before);
        vdso_gettime(CLOCK_MONOTONIC, &now);
        syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &after);
        if (nanoseconds(now) < nanoseconds(before) || nanoseconds(now) > nanoseconds(after)) {
            puts("the vDSO clock disagrees with the kernel");
            return 1;
        }
    }
    puts("ok");
    return 0;
}
