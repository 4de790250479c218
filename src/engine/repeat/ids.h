// The ids of processes and threads. The program sees virtual ones, given out in the order of birth.
// They lie above all that Linux can give, so the id of a process outside still means that process.
#pragma once

#include "engine/task/task.h"

enum { FIRST_VIRTUAL_ID = 5000000 };

// A thread, and the process if it is a main thread. The record outlasts both.
struct id_record {
    pid_t real;
    uint64_t thread_time, process_time; // of CPU
    uint64_t children_time;             // of those that it has waited for
};

struct id_table {
    ARRAY(struct id_record) records; // from FIRST_VIRTUAL_ID on
    struct map by_real;              // the virtual ids
};

void ids_init(struct id_table *ids);
void ids_finish(struct id_table *ids);
// `parent` is in the call that made the thread, or is NULL.
void ids_add(struct thread *thread, const struct thread *parent);
// At a new thread's first stop.
void ids_greet(struct thread *thread);

// Both leave an id that they do not know as it is.
pid_t ids_to_virtual(const struct id_table *ids, pid_t real);
pid_t ids_to_real(const struct id_table *ids, pid_t id);
// NULL unless that is the real id of one of the program's threads. It lasts until the next birth.
struct id_record *ids_record(const struct id_table *ids, pid_t real);
void ids_add_cpu_time(const struct thread *thread, uint64_t time);

bool ids_answer(struct thread *thread, long *result);
void ids_entered(struct thread *thread);
void ids_succeeded(struct thread *thread);
// Makes what a signal says of its sender repeatable. False if there was nothing to change.
bool ids_fix_signal(struct thread *thread, siginfo_t *info);
