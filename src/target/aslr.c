#include "target/aslr.h"

#include <errno.h>
#include <string.h>
#include <sys/personality.h>

#include "target/procfs.h"
#include "util/message.h"

int aslr_turn_off(void)
{
    int persona = personality(0xffffffff);

    return persona < 0 || personality(persona | ADDR_NO_RANDOMIZE) < 0 ? errno : 0;
}

// The task's flags tell what the personality and the sysctl came to, whatever they are by now.
bool aslr_applies_to(pid_t pid)
{
    enum { FLAGS_FIELD = 9, PF_RANDOMIZE = 0x400000 };

    return procfs_stat_field(pid, FLAGS_FIELD) & PF_RANDOMIZE;
}

// The kernel itself never fails personality().
void aslr_warn(const char *path, int error)
{
    if (error)
        message_warning("a seccomp filter forbids turning address randomisation off (%s), so "
                        "counts may not repeat; use docker run --security-opt seccomp=unconfined, "
                        "or a profile that allows personality(0x%x)",
                        strerror(error), ADDR_NO_RANDOMIZE);
    else
        message_warning("the kernel keeps address randomisation on for %s, as it does for a "
                        "set-ID program or one with capabilities, so counts may not repeat",
                        path);
}
