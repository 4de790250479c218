// A process's log: the lines that begin with ==PID==.
#pragma once

#include "valgrind/settings.h"

// What the logs of a run share.
struct logs {
    const struct settings *settings;
    uint64_t start_time;    // in nanoseconds of CLOCK_MONOTONIC
    const char *first_path; // of the first process's log, if that is a file
    bool failed;
};

struct log {
    struct logs *logs;
    pid_t pid;
    char *path; // NULL for a descriptor. The file is open only while a line is written.
    bool is_silent;
    bool is_in_line; // the program's last message did not end its line
};

// Empties the file, unless it is the first process's and this is not. On failure, prints why and
// returns false. Either way, the caller finishes `log`.
bool log_init(struct log *log, struct logs *logs, pid_t pid);
void log_finish(struct log *log);

// Whether it is a file that no earlier process writes to.
bool log_is_own_file(const struct log *log);

void log_preamble(struct log *log, const string_list *command, pid_t parent);

// One line, without its newline. `mark` surrounds the pid: '=' for the user, '-' for details.
void log_line(struct log *log, char mark, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// What the program prints, which may be any number of lines or a part of one.
void log_client_text(struct log *log, const char *text);
