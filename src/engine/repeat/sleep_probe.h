// Asks the kernel whether a thread that we have let into a system call has gone to sleep in it.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// Zeroed, it has nothing open.
struct sleep_probe {
    bool is_open;
    int stat, syscall; // its files in /proc
};

enum sleep_state {
    SLEEP_AWAKE,   // it runs, or waits for something that ends by itself, such as a disk
    SLEEP_ASLEEP,  // until something wakes it
    SLEEP_STOPPED, // or gone: either way we are about to hear of it
};

// A thread in vfork sleeps uninterruptibly, as if it waited for a disk.
enum sleep_state sleep_probe_ask(struct sleep_probe *probe, pid_t tid, bool is_in_vfork);
void sleep_probe_finish(struct sleep_probe *probe);

// Whether a thread that we have let end has done all that others could see: closed its files,
// cleared its id and told its parent.
bool sleep_probe_is_dead(pid_t tid, bool is_main_thread);
