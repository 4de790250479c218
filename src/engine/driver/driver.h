// Runs one program under ptrace, with its threads and descendants. A process has one driver at
// most: it owns waitpid and xtrace's own signal handling from driver_create to driver_destroy.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "decode/isa_level.h"
#include "engine/repeat/repeat_options.h"
#include "path/sink.h"
#include "target/launch.h"

enum engine_choice {
    ENGINE_AUTO,
    ENGINE_STEP,
    ENGINE_CACHE,
};

struct run_options {
    struct launch launch; // what to start, unless attach_pid is set
    pid_t attach_pid;
    enum engine_choice engine;
    bool follow;    // count child processes too
    unsigned debug; // enum debug_topic
    enum isa_level isa;
    bool repeatable; // which needs an `isa`, `follow`, and no `attach_pid`
    struct repeat_options repeat;
};

struct run_result {
    const char *engine; // "step" or "cache"
    bool complete;      // nothing was cut short, and no process had to be let go
    bool ended;         // the first process has ended, and wait_status says how
    int wait_status;
    int interrupted_by; // the signal to xtrace that cut the run short, or 0
    uint32_t threads, processes;
    bool aslr; // the first process had random addresses
    // These last as long as the driver.
    const struct run_stats *stats;
    const struct xtrace_insn *beyond; // those that ran though the level of `isa` lacks them
    size_t beyond_count;
    char *const *unfixed; // what a repeatable run could not fix
    size_t unfixed_count;
};

struct driver;

// Forks the program's process, which waits before its exec; or checks that attach_pid can be
// traced. On failure, prints why and returns NULL. `options` must outlive the driver.
struct driver *driver_create(const struct run_options *options);

// The first process's id.
pid_t driver_pid(const struct driver *driver);

// Runs until the first process ends, a signal ends xtrace's run or something fails
// (util/failure.h), and lets go of whatever still lives. Returns 0, with every tally delivered and
// `result` filled in; or prints why the program could not be run and returns xtrace's exit status
// for that.
int driver_run(struct driver *driver, const struct sink *sink, struct run_result *result);

// For use after the reports are written, when a program that we started has not `ended`: waits
// for it, running untraced, and returns its wait status. A signal to xtrace now kills it.
int driver_wait(struct driver *driver);

// Kills a program that was forked but never run. Accepts NULL.
void driver_destroy(struct driver *driver);
