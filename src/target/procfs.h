// Facts from /proc.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/array.h"

struct thread_status {
    bool dead, is_kernel_thread;
    bool has_memory, has_shadow_stack, has_locked_memory;
    pid_t process, parent, tracer;
    pid_t own_process; // its process's id in its own namespace; 0 if the kernel does not say
    uid_t user;        // the effective one
    uint64_t pending, ignored, caught; // signal sets, of the whole process
    uint64_t own_pending, blocked;     // of this thread alone
    unsigned seccomp_mode, seccomp_filters;
};

// False if there is no such thread.
bool procfs_status(pid_t tid, struct thread_status *status);

typedef ARRAY(pid_t) tid_list;

// The threads of a process: first those with children, then the main thread, then the rest.
// The caller finishes the list.
//
// A signal that the process ignores is queued if the thread that it is addressed to is traced, and
// then cuts short the call of any thread that is running free. The first ones here are those
// addressees, so they are the last to seize and the first to let go.
tid_list procfs_threads(pid_t pid);

// Opens /proc/TID/NAME, closed on exec. Returns -1 with errno set on failure.
int procfs_open(pid_t tid, const char *name, int flags);

// Whether its command name, as `ps` shows it, is this one.
bool procfs_is_named(pid_t tid, const char *name);

// The path of a thread's executable, or else its command name. The caller frees it.
char *procfs_executable(pid_t tid);

// Its arguments, each ending with a NUL, in `size` bytes that the caller frees. Long lists are cut.
char *procfs_arguments(pid_t tid, size_t *size);

// A number in /proc/PID/stat, by its field's number in proc(5). 0 if it cannot be read.
uint64_t procfs_stat_field(pid_t pid, int number);

// When a process began, in nanoseconds of CLOCK_REALTIME, rounded down to a tick. 0 if unknown.
uint64_t procfs_start_time(pid_t pid);

// Whether its executable asks for a user or group that tracing keeps from it.
bool procfs_lost_privileges(pid_t tid);

// Moves us into a thread's IPC namespace, if it has another and we have the right to.
// Returns the way back, or -1 if we have not moved.
int procfs_visit_ipc_namespace(pid_t tid);
void procfs_return_to_ipc_namespace(int home);

// Whether it has the same namespace of a kind, such as "mnt", as we have.
bool procfs_shares_namespace(pid_t tid, const char *kind);

// 0 without Yama.
int procfs_yama_scope(void);

// How many threads of the whole machine are running or waiting for a CPU; 0 if that is hidden.
long procfs_runnable_threads(void);
