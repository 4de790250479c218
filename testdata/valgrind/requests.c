// Each of Callgrind's requests, between amounts of work that tell which were counted.
// build: gcc -O2 -g -static -nostdlib -fno-pie -fno-stack-protector -fno-tree-vectorize
#include <valgrind/callgrind.h>

#include "bare.h"
#include "rounds.h"

int main(void)
{
    work(1);
    CALLGRIND_START_INSTRUMENTATION;
    work(2);
    CALLGRIND_ZERO_STATS;
    work(4);
    CALLGRIND_DUMP_STATS_AT("first");
    work(8);
    CALLGRIND_TOGGLE_COLLECT;
    work(16);
    CALLGRIND_DUMP_STATS_AT("second");
    work(32);
    CALLGRIND_TOGGLE_COLLECT;
    work(64);
    CALLGRIND_STOP_INSTRUMENTATION;
    work(128);
    CALLGRIND_DUMP_STATS;
    CALLGRIND_START_INSTRUMENTATION;
    work(256);
    CALLGRIND_DUMP_STATS_AT("first");
    work(512);
    return RUNNING_ON_VALGRIND;
}
