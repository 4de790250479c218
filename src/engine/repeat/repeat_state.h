// All that a repeatable run keeps. Only the files of this folder look inside.
#pragma once

#include "engine/code/virtual_time.h"
#include "engine/repeat/files.h"
#include "engine/repeat/ids.h"
#include "engine/repeat/one_cpu.h"
#include "engine/repeat/repeat.h"
#include "engine/repeat/schedule.h"
#include "engine/repeat/timers.h"
#include "engine/repeat/waits.h"

// The machine that the program sees.
enum { VIRTUAL_CPUS = 2 };
#define VIRTUAL_MEMORY_BYTES (UINT64_C(8) << 30)

struct repeat {
    struct run *run;
    struct repeat_options options;
    struct schedule schedule;
    struct id_table ids;
    struct timers timers;
    struct file_table files;
    struct one_cpu one_cpu;
    ARRAY(char *) unfixed;
};

struct repeat_thread {
    struct turn turn;
    struct wait wait;
    struct descriptor descriptors[LOW_DESCRIPTORS];

    bool is_in_plain_call;  // see descriptors_call_is_plain
    bool has_own_arguments; // the kernel was given others than the program's, for the current call
    bool creates_file;      // that call opens one that was not there
    uint64_t id_address;    // where the kernel has put its real id at birth, until we replace that
    uint64_t pinned_at;     // that of `one_cpu` when it was last moved
};

static inline struct repeat *repeat_of(const struct thread *thread)
{
    return thread->process->run->repeat;
}

// Names something that may differ from run to run.
void repeat_note_unfixed(struct repeat *repeat, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
