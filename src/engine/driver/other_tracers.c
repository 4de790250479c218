#include "engine/driver/other_tracers.h"

#include <sys/syscall.h>

#include "engine/driver/release.h"
#include "util/clock.h"

// A process cannot be let go while it waits for its vfork child, which may be the caller.
#define LONGEST_WAIT SECOND

static bool wait_for_release(struct thread *thread, struct process *wanted)
{
    release_for(wanted, "the program wants to trace it");
    if (!thread->waits_since)
        thread->waits_since = clock_now();
    return clock_now() - thread->waits_since > LONGEST_WAIT;
}

bool other_tracers_make_way(struct thread *thread)
{
    const struct system_call *call = &thread->call;
    long request = call->number == SYS_ptrace ? (long)call->arguments[0] : -1;

    // We would not see this child's calls, and the flag's one use is to trace the parent.
    if (call->clone_flags & CLONE_UNTRACED) {
        release_for(thread->process, "it starts a tracer of its own, as AddressSanitizer's leak "
                                     "check does unless ASAN_OPTIONS has detect_leaks=0");
        return false;
    }
    if (request == PTRACE_TRACEME) {
        release_for(thread->process, "it asks to be traced by its parent");
        return false;
    }
    if (request == PTRACE_ATTACH || request == PTRACE_SEIZE) {
        struct thread *wanted = map_get(&thread->process->run->threads, (pid_t)call->arguments[1]);

        if (wanted && wanted->process != thread->process &&
            !wait_for_release(thread, wanted->process))
            return false;
    }
    thread->waits_since = 0;
    return true;
}
