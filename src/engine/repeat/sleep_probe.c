#include "engine/repeat/sleep_probe.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "target/procfs.h"

// The file of that name in /proc/TID would add up all the process's threads.
static int open_stat(pid_t tid)
{
    char name[32];

    snprintf(name, sizeof name, "task/%d/stat", tid);
    return procfs_open(tid, name, O_RDONLY);
}

// As `ps` shows it, or 0 if the thread is gone.
static char state_letter(int stat)
{
    char text[128] = "";
    const char *name_end = pread(stat, text, sizeof text - 1, 0) > 0 ? strrchr(text, ')') : NULL;

    return name_end ? name_end[2] : '\0';
}

// A thread takes the state of a sleeper before its last look at what it waits for. This file says
// "running" until it has left its CPU.
static bool is_on_cpu(const struct sleep_probe *probe)
{
    char first;

    return pread(probe->syscall, &first, 1, 0) == 1 && first == 'r';
}

enum sleep_state sleep_probe_ask(struct sleep_probe *probe, pid_t tid, bool is_in_vfork)
{
    if (!probe->is_open)
        *probe = (struct sleep_probe){true, open_stat(tid), procfs_open(tid, "syscall", O_RDONLY)};

    char letter = state_letter(probe->stat);

    if (letter == 'S' || (letter == 'D' && is_in_vfork))
        return !is_on_cpu(probe) && state_letter(probe->stat) == letter ? SLEEP_ASLEEP
                                                                        : SLEEP_AWAKE;
    return letter == 'R' || letter == 'D' ? SLEEP_AWAKE : SLEEP_STOPPED;
}

void sleep_probe_finish(struct sleep_probe *probe)
{
    if (probe->is_open && probe->stat >= 0)
        close(probe->stat);
    if (probe->is_open && probe->syscall >= 0)
        close(probe->syscall);
    probe->is_open = false;
}

bool sleep_probe_is_dead(pid_t tid, bool is_main_thread)
{
    int stat = open_stat(tid);
    char letter = stat < 0 ? '\0' : state_letter(stat);
    siginfo_t unused;

    if (stat >= 0)
        close(stat);
    if (letter && !(is_main_thread && letter == 'Z'))
        return false;

    // The kernel shows the new state and tells the parent under one lock, which this call takes.
    waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT | __WALL);
    return true;
}
