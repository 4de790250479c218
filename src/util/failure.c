#include "util/failure.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/array.h"
#include "util/message.h"

enum { RESERVES = 2, RESERVE_BYTES = 6 << 20, HANDLER_STACK_BYTES = 256 << 10 };

struct attempt {
    sigjmp_buf start;
    const char *culprit;
    struct attempt *outer;
};

// Static, because signal handlers and the allocator get no argument to find it through.
static struct {
    struct attempt *innermost;
    void *reserves[RESERVES]; // never touched, so they take only their share of a limit
    unsigned reserve_count;
    volatile sig_atomic_t has_happened;
} failures;

static _Noreturn void unwind(void)
{
    failures.has_happened = true;
    if (!failures.innermost)
        _exit(EXIT_OWN_FAILURE);
    if (failures.reserve_count)
        munmap(failures.reserves[--failures.reserve_count], RESERVE_BYTES);
    siglongjmp(failures.innermost->start, 1);
}

void failure_raise(const char *format, ...)
{
    char text[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    message_error("%s", text);
    unwind();
}

static void on_crash(int number, siginfo_t *info, void *context)
{
    (void)context;
    // Nothing is broken if another process has sent it, so the run ends in the usual way.
    if (info->si_code <= 0 && info->si_pid != getpid()) {
        kill(getpid(), SIGTERM);
        return;
    }
    // A thread that a plugin has started has nowhere to unwind to.
    if (gettid() != getpid()) {
        message_error("a plugin's thread crashed with SIG%s", sigabbrev_np(number));
        for (failures.has_happened = true;;)
            pause();
    }
    failure_raise("%s crashed with SIG%s",
                  failures.innermost ? failures.innermost->culprit : "xtrace",
                  sigabbrev_np(number));
}

static void on_exit_called(void)
{
    if (failures.innermost && gettid() == getpid()) {
        atexit(on_exit_called);
        failure_raise("%s called exit()", failures.innermost->culprit);
    }
}

static void *map_untouched(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return must_have(memory == MAP_FAILED ? NULL : memory);
}

void failure_prepare(void)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};
    // With SA_NODEFER, a jump out of the handler leaves the signal mask as it was.
    struct sigaction action = {.sa_sigaction = on_crash,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    stack_t stack;

    sigaltstack(NULL, &stack);
    if (stack.ss_flags & SS_DISABLE) // a sanitizer brings its own
        sigaltstack(&(stack_t){map_untouched(HANDLER_STACK_BYTES), 0, HANDLER_STACK_BYTES}, NULL);
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        sigaction(crashes[i], &action, NULL);
    atexit(on_exit_called);
    while (failures.reserve_count < RESERVES)
        failures.reserves[failures.reserve_count++] = map_untouched(RESERVE_BYTES);
}

bool failure_try(const char *culprit, void (*work)(void *user), void *user)
{
    struct attempt attempt;

    attempt.culprit = culprit;
    attempt.outer = failures.innermost;
    if (sigsetjmp(attempt.start, false)) {
        failures.innermost = attempt.outer;
        return false;
    }
    failures.innermost = &attempt;
    work(user);
    failures.innermost = attempt.outer;
    return true;
}

bool failure_has_happened(void)
{
    return failures.has_happened;
}
