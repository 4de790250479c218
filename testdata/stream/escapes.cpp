// build: g++ -O1 -pthread -static-pie
// The ways out of a function, and the ways of being in one. Each scenario, named by the argument,
// runs `divpd` 5 times inside the region of `chosen`, and `divps` only outside it.
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <ucontext.h>

#define INSIDE() __asm__ volatile("divpd %%xmm0, %%xmm0" ::: "xmm0")
#define OUTSIDE() __asm__ volatile("divps %%xmm0, %%xmm0" ::: "xmm0")

namespace app
{
__attribute__((noipa)) void chosen(void (*body)())
{
    INSIDE();
    body();
    INSIDE();
}
} // namespace app

using app::chosen;

static const size_t stack_size = 65536;
static sigjmp_buf landing;
static ucontext_t scheduler, coroutine;

static void three()
{
    INSIDE();
    INSIDE();
    INSIDE();
}

static void four()
{
    three();
    INSIDE();
}

static void jump()
{
    if (!sigsetjmp(landing, 0))
        chosen([] {
            four();
            siglongjmp(landing, 1);
        });
}

static void exception()
{
    try {
        chosen([] {
            try {
                throw 1;
            } catch (int) {
                four();
                throw;
            }
        });
    } catch (int) {
        OUTSIDE();
    }
}

static void in_thread(void *(*start)(void *))
{
    pthread_t thread;

    pthread_create(&thread, nullptr, start, nullptr);
    pthread_join(thread, nullptr);
}

static void threads()
{
    in_thread([](void *unused) {
        chosen([] {
            in_thread([](void *nothing) {
                OUTSIDE();
                return nothing;
            });
            three();
        });
        OUTSIDE();
        return unused;
    });
}

static void raise_on(char *stack, void (*handler)(int), void (*raiser)())
{
    stack_t alternate = {stack, 0, stack_size};
    struct sigaction action = {};

    action.sa_handler = handler;
    action.sa_flags = SA_ONSTACK;
    sigaltstack(&alternate, nullptr);
    sigaction(SIGUSR1, &action, nullptr);
    if (!sigsetjmp(landing, 1))
        raiser();
}

static void raise_inside()
{
    chosen([] { raise(SIGUSR1); });
}

static void handler_above()
{
    char stack[stack_size];

    raise_on(
        stack, [](int) { three(); }, raise_inside);
}

static void handler_jumps()
{
    char stack[stack_size];

    raise_on(
        stack,
        [](int) {
            four();
            siglongjmp(landing, 1);
        },
        raise_inside);
}

static void handler_calls()
{
    static char stack[stack_size];

    raise_on(
        stack,
        [](int) {
            chosen(three);
            OUTSIDE();
        },
        [] { raise(SIGUSR1); });
}

static void make_coroutine(void (*start)())
{
    static char stack[stack_size];

    getcontext(&coroutine);
    coroutine.uc_stack = {stack, 0, stack_size};
    coroutine.uc_link = &scheduler;
    makecontext(&coroutine, start, 0);
}

static void resumes()
{
    make_coroutine([] {
        three();
        swapcontext(&coroutine, &scheduler);
        OUTSIDE();
    });
    chosen([] { swapcontext(&scheduler, &coroutine); });
    swapcontext(&scheduler, &coroutine);
}

static void yields()
{
    make_coroutine([] {
        chosen([] {
            swapcontext(&coroutine, &scheduler);
            three();
        });
        OUTSIDE();
    });
    swapcontext(&scheduler, &coroutine);
    OUTSIDE();
    in_thread([](void *unused) {
        swapcontext(&scheduler, &coroutine);
        OUTSIDE();
        return unused;
    });
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)();
    } scenarios[] = {
        {"jump", jump},
        {"exception", exception},
        {"threads", threads},
        {"handler_above", handler_above},
        {"handler_jumps", handler_jumps},
        {"handler_calls", handler_calls},
        {"resumes", resumes},
        {"yields", yields},
    };

    for (const auto &scenario : scenarios) {
        if (argc > 1 && strcmp(argv[1], scenario.name) == 0)
            scenario.run();
        OUTSIDE();
    }
}
