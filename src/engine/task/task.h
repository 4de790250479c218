// What is being traced: a run has processes, which have threads and share address spaces.
#pragma once

#include <sched.h>

#include <xtrace/counter.h>

#include "engine/code/code.h"
#include "engine/code/decline.h"
#include "engine/code/region_marks.h"
#include "engine/code/syscall_class.h"
#include "engine/task/cpu_share.h"
#include "engine/task/stats.h"
#include "engine/task/template_sums.h"
#include "path/path_layout.h"
#include "path/sink.h"
#include "target/memory.h"
#include "target/seccomp.h"
#include "target/tracee.h"
#include "util/map.h"

// Translated code reads the time stamp counter, which is scaled by how it has run against the
// clock since the first reading.
struct time_scale {
    uint64_t first_count, first_time;
    double nanoseconds_per_count;
};

typedef ARRAY(struct xtrace_insn) insn_list;

struct run {
    const struct sink *sink;
    struct code_table *codes;
    bool use_cache, follow;
    bool complete;
    bool has_untraced;  // some of the program runs without us
    struct map threads; // by id
    unsigned steps_under_way;
    uint32_t threads_seen, processes_seen;
    uint64_t instructions; // tallied so far

    char why_no_memory[160]; // the last cause of DECLINE_NO_MEMORY
    bool warned_of_ptrace, warned_of_undecoded, warned_of_frames;
    bool has_region_marks; // its path records may have name records among them
    bool noted_request, warned_of_name, warned_of_mark;

    struct server *server; // of the threads that are in a cache
    struct repeat *repeat; // NULL unless the run is repeatable
    uint64_t random_state; // of the bytes that such a run gives the program
    insn_list beyond;      // the instructions that have run though the CPU model lacks them
    struct cpu_share cpu_share;
    struct time_scale time_scale;
    struct template_sums sums;
    struct run_stats stats;
};

struct space {
    struct run *run;
    unsigned users; // processes
    struct memory memory;
    struct cache *cache;         // NULL until a thread enters it
    struct placement *placement; // of its mappings, in a repeatable run; one block of memory
    struct space_names *names;   // of its generated code; NULL unless they are wanted
    bool described;              // the sink has been told of its first areas
    bool declares_stacks;        // it has used MAP_STACK
    unsigned vacated;           // how many threads need the cache to stay away: see driver/vacate.h
    bool locks_new_memory;      // after mlockall(MCL_FUTURE)
    bool reports_aborts;        // the cache declines the abort handlers of restartable sequences
    struct thread *in_sequence; // the one thread that is being stepped through such a sequence
};

// What becomes of a process's restartable sequences: see rseq.h.
enum rseq_mode {
    RSEQ_REFUSED,
    RSEQ_SUSPENDED,
    RSEQ_STEPPED,
};

struct process {
    struct run *run;
    struct xtrace_process *record; // what counters see of it; outlives this structure
    struct space *space;           // NULL if we may not read it
    ARRAY(struct thread *) threads;
    signal_set ignored, caught; // as the program has set them
    struct filters filters;     // beyond those that xtrace has itself
    enum rseq_mode rseq_mode;
    unsigned rseq_aborts; // while its sequences were suspended
    bool leaving;         // it is being let go
};

// What a thread was last resumed for.
enum activity {
    THREAD_SETTLED, // it is stopped, and `regs` is the program's exact state
    THREAD_PAUSING, // it will stop before it runs an instruction
    THREAD_STEPPING,
    THREAD_IN_CACHE,
    THREAD_ENTERING_SYSCALL,
    THREAD_IN_SYSCALL,
    THREAD_PARKED, // settled, and waiting for the rest of its process to be let go with it
    THREAD_DETACHED,
    THREAD_DYING, // it was killed just before we could detach, and its last stop is to come
};

// A system call that runs at its own address, with a stop at each end.
struct system_call {
    struct code *code; // to count at its entry; NULL for a restart, which counts no more
    long number;       // the x86-64 one
    uint64_t arguments[6];
    bool legacy;      // made with int 0x80
    bool exposed;     // it reads, replaces or passes on the signal mask
    uint64_t began;   // 0 when there is no call
    bool own_timeout; // we have replaced its timeout argument with the time that is left
    uint64_t handler; // that rt_sigaction is about to set
    uint64_t clone_flags, clone_stack; // clone_stack is the top of the child's stack, or 0
    bool has_cloned;                   // we have been told of the child
    bool is_restarted;
    const void *filter; // that seccomp is about to install
};

// What one instruction did, in one go.
struct outcome {
    bool completed; // false for a string instruction or a gather that has more to do
    bool taken;
    uint64_t rounds;
    uint64_t lanes; // a bit for each lane that a gather, a scatter or a masked instruction did
    uint64_t next;  // the thread's rip afterwards
    const struct user_regs_struct *regs; // afterwards, if they are not in the thread yet
};

// The path record of the instruction that runs at its own address: see path_log.h.
struct path_log {
    bool started, has_new_image;
    bool owes_frames;  // it was running when we came, and the sink has yet to hear of its frames
    struct code *code; // NULL if there is none
    struct outcome outcome;
    bool downward, stepped;
    uint64_t words[STEP_MOST_WORDS];
    char region_name[NAME_RECORD_TEXT]; // from its last name record
    uint64_t latest_time;
    uint64_t clock;   // its instructions that are in no path record; in its context while IN_CACHE
    bool owes_record; // the next instruction must have a path record
    // See engine/cache/translate/record_times.h.
    uint64_t open_call;
    bool has_stepped_entry;
};

// What precedes the abort handler of every restartable sequence, by convention.
#define RSEQ_SIGNATURE UINT32_C(0x53053053)

struct rseq_area {
    uint64_t address; // 0 for none
    uint32_t size, signature;
    bool is_registered;         // with the kernel, and not only in the program's belief
    bool is_unknown;            // the kernel is too old to tell us
    uint64_t start, end, abort; // of the sequence that the thread is being stepped through
};

// The virtual time that a thread of a repeatable run may use before it must ask for more.
struct budget {
    uint64_t end; // the time at which it is used up
    int64_t left; // in its context while IN_CACHE
    bool is_low;  // it does not cover the next fragment
};

struct thread {
    pid_t tid;
    struct process *process;
    struct xtrace_thread *record;
    enum activity activity;

    struct user_regs_struct regs;
    bool greeted;         // it has had its first stop
    bool regs_changed;    // since the kernel last had them
    bool regs_refused;    // it was killed just before we could set them
    bool was_running;     // it existed before we attached
    bool is_unexamined;   // the state that it set up before we attached is yet to be read
    bool is_stopped;      // we have taken a stop, and not resumed it yet
    bool was_interrupted; // by us, since it entered its last call
    bool is_wanted;       // we have interrupted it since it was last settled
    bool hides_eintr;     // its call has failed with EINTR, and we are having it restarted instead
    bool has_shadow_stack;
    uint64_t waits_since; // when it began to wait for another process to be let go, or 0
    bool vacating;        // its next call needs the addresses of the cache: see vacate.h
    // Calls of ours have taken it off the kernel's path for signals, which is where job control
    // stops it and where an interrupted call is restarted.
    bool must_pause;

    // The kernel's mask differs from the program's while that is safe: see signals.h.
    signal_set mask, kernel_mask;
    int delivering; // the signal that it has just been resumed with, or 0
    bool trap_held, trap_queued;
    siginfo_t held_trap;

    struct code *stepping;   // the instruction being stepped; NULL if it cannot be fetched
    uint64_t lanes_before;   // its active lanes before that step
    uint32_t cut_components; // the bits that we have taken out of eax for that step, of an xsave
    bool is_at_entry;        // of a new image, whose first stack is still as the kernel made it
    bool cache_refused;      // it could not be given a context
    bool step_next;          // step the next instruction without offering it to the cache
    enum decline declined_for;

    struct system_call call;
    struct path_log path_log;
    struct rseq_area rseq;
    struct budget budget;
    bool plain_descriptors[LOW_DESCRIPTORS]; // as far as a repeatable run has found out
    struct repeat_thread *repeat;            // NULL unless the run is repeatable
    struct thread_context *context;          // its part of the cache
};

// Before the first process is created.
void run_set_sink(struct run *run, const struct sink *sink);

// All its threads must be gone.
void run_finish(struct run *run);

// NULL, with errno set, if its memory may not be read.
struct space *space_create(struct run *run, pid_t tid);
// As code_intern, for bytes that were read from a mapping.
struct code *space_intern(const struct space *space, const struct mapping *mapping,
                          uint64_t address, const uint8_t *bytes, size_t size);
// The instruction at an address, read anew; NULL if the CPU could not fetch it either.
struct code *space_fetch(struct space *space, uint64_t address);

// The process becomes one of the `users` of `space`.
struct process *process_create(struct run *run, pid_t pid, struct space *space);
// Moves the process to another address space. If it was the old one's last user, the cache of that
// must be gone already.
void process_set_space(struct process *process, struct space *space);
// Reads its signal dispositions, its executable's name and its arguments anew.
void process_refresh(struct process *process, pid_t tid);

// The thread is PAUSING.
struct thread *thread_create(struct process *process, pid_t tid);
// Its process goes too, if it was the last. Their records stay.
void thread_destroy(struct thread *thread);
// The virtual time that a settled thread of a repeatable run has reached.
static inline uint64_t thread_virtual_time(const struct thread *thread)
{
    return thread->budget.end - thread->budget.left;
}

// False if the thread is being killed.
bool thread_fetch_registers(struct thread *thread);
// Gives the kernel any changed registers, and resumes the thread. False if it is being killed.
bool thread_run(struct thread *thread, enum activity activity, enum __ptrace_request how,
                int signal);
// Resumes it for what it was doing, from a stop at which it was not settled.
void thread_go_on(struct thread *thread, enum __ptrace_request how, int signal);
// As tracee_interrupt.
void thread_interrupt(struct thread *thread);
void thread_set_activity(struct thread *thread, enum activity activity);
// Whether the kernel will run its last system call again, unless a handler runs first.
bool thread_restart_is_pending(const struct thread *thread);
// A bit for each lane that a stopped thread's gather, scatter or masked instruction has yet to do.
uint64_t thread_active_lanes(const struct thread *thread, struct code *code);
