#include "engine/code/decline.h"

const char *decline_reason(enum decline decline)
{
    static const char *const reasons[DECLINE_COUNT] = {
        [DECLINE_INSTRUCTION] = "they cannot run from a copy",
        [DECLINE_GS] = "the program uses the gs register",
        [DECLINE_TRAP_FLAG] = "the program sets the trap flag",
        [DECLINE_BASE] = "the program gives fs or gs a base that a tracer cannot restore",
        [DECLINE_SHADOW_STACK] = "the program has a shadow stack",
        [DECLINE_RSEQ] = "the program's restartable sequences could not be suspended",
        [DECLINE_ADDRESS] = "their addresses cannot be recorded from a copy",
        [DECLINE_VALUES] = "their values cannot be recorded from a copy",
        [DECLINE_FENCE] = "they are marks, or switch goroutines or coroutines",
        [DECLINE_FIRST] = "each begins a call stack, in a thread or a signal handler",
        [DECLINE_QUERY] = "they ask about the CPU or the time, or save the CPU's state",
        [DECLINE_BEYOND] = "they are beyond the level of --isa, and ran for the first time",
        [DECLINE_MARK] = "they are Valgrind's client requests",
        [DECLINE_FIRST_REQUEST] = "they begin the first client request",
        [DECLINE_BUDGET] = "they end the turns of threads under --repeatable",
        [DECLINE_NO_MEMORY] = "the cache could not be set up",
        [DECLINE_FLUSH] = "the full cache was waiting to be flushed",
    };

    return reasons[decline];
}
