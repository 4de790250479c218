// The files in which the runtime of one address space names the code that it generates: its perf
// map, /tmp/perf-PID.map, and its jitdump file, jit-PID.dump. They are looked at again and again,
// since they grow, and may appear only as the process ends.
#pragma once

#include <sys/stat.h>

#include <xtrace/insn.h>

#include "symbols/generated/jitdump.h"
#include "symbols/generated/perf_map.h"

// Zeroed but for `pid`, it has seen no file. It is never freed.
struct runtime_files {
    pid_t pid;
    pid_t virtual_pid;        // what the process takes for its id in a repeatable run; otherwise 0
    bool is_found, is_closed; // what follows is known; nothing more is read
    const char *fault;        // what is wrong with `faulty_path`, or NULL
    const char *faulty_path;

    char *map_path; // as the process knows it
    char *map_way;  // as we open it
    int directory;  // that the way leads through, or -1
    uid_t user;
    uint64_t start_time; // of the process, by CLOCK_REALTIME
    struct stat map_status;
    struct perf_map map;

    const struct xtrace_module *dump_module; // or NULL
    off_t dump_size;
    struct jitdump dump;
};

// Finds out where the process has its perf map. It must be alive.
void runtime_files_find(struct runtime_files *files);

// To be told of each file that the process maps as code, which is how it marks its jitdump file.
void runtime_files_offer(struct runtime_files *files, const struct xtrace_module *module);

// Reads what is new at `time`, of CLOCK_MONOTONIC.
void runtime_files_read(struct runtime_files *files, uint64_t time);

// Reads them for the last time.
void runtime_files_close(struct runtime_files *files);

// The name of the code that was at an address at a time. Failing one from before then, it is the
// first that came later. NULL if there is none, or if a better one may be on its way.
const char *runtime_files_name(const struct runtime_files *files, uint64_t address, uint64_t time);
