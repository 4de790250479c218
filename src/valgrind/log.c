#include "valgrind/log.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "output/file_name.h"
#include "tables/intern.h"
#include "util/clock.h"
#include "util/escape.h"
#include "util/message.h"

static bool fail(struct log *log)
{
    if (!log->logs->failed)
        message_error("cannot write the log to %s: %m", log->path ? log->path : "its descriptor");
    log->logs->failed = true;
    return false;
}

bool log_is_own_file(const struct log *log)
{
    return log->path && (!log->logs->first_path || strcmp(log->path, log->logs->first_path) != 0);
}

bool log_init(struct log *log, struct logs *logs, pid_t pid)
{
    const struct settings *settings = logs->settings;

    *log = (struct log){logs, .pid = pid};
    if (!settings->log_file)
        return fcntl(settings->log_fd < INT_MAX ? (int)settings->log_fd : -1, F_GETFD) >= 0 ||
               fail(log);
    log->path = file_name_expand(settings->log_file, &(struct file_name_values){.pid = pid});
    if (!log->path)
        return false;
    if (!log_is_own_file(log))
        return true;
    if (!logs->first_path)
        logs->first_path = intern(log->path);

    int descriptor = open(log->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return (descriptor >= 0 && !close(descriptor)) || fail(log);
}

void log_finish(struct log *log)
{
    free(log->path);
    log->path = NULL;
}

static char *make_prefix(const struct log *log, char mark)
{
    uint64_t milliseconds = (clock_nanoseconds(CLOCK_MONOTONIC) - log->logs->start_time) / 1000000;
    uint64_t seconds = milliseconds / 1000;

    if (!log->logs->settings->time_stamp)
        return xasprintf("%c%c%d%c%c ", mark, mark, log->pid, mark, mark);
    return xasprintf("%c%c%02lu:%02lu:%02lu:%02lu.%03lu %d%c%c ", mark, mark, seconds / 86400,
                     seconds / 3600 % 24, seconds / 60 % 60, seconds % 60, milliseconds % 1000,
                     log->pid, mark, mark);
}

// `text` is one line at most.
static void put(struct log *log, char mark, const char *text, bool ends_line)
{
    if (log->is_silent)
        return;

    char *prefix = make_prefix(log, mark), *safe = escape_controls(text);
    bool continues = log->is_in_line && mark == '*';
    int descriptor = log->path ? open(log->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)
                               : (int)log->logs->settings->log_fd;

    if (descriptor < 0 || dprintf(descriptor, "%s%s%s%s", log->is_in_line && !continues ? "\n" : "",
                                  continues ? "" : prefix, safe, ends_line ? "\n" : "") < 0)
        fail(log);
    if (log->path && descriptor >= 0)
        close(descriptor);
    log->is_in_line = !ends_line;
    free(safe);
    free(prefix);
}

void log_line(struct log *log, char mark, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    put(log, mark, text, true);
    free(text);
}

void log_client_text(struct log *log, const char *text)
{
    while (*text) {
        size_t length = strcspn(text, "\n");
        char *line = must_have(strndup(text, length));

        put(log, '*', line, text[length]);
        text += length + (text[length] != '\0');
        free(line);
    }
}

// As a shell would need it, by Valgrind's rule.
static char *quote_command(const string_list *command)
{
    ARRAY(char) text = {0};

    ARRAY_FOR_EACH(word, *command) {
        for (const char *at = *word; *at; at++) {
            if (strchr(" <>\\", *at))
                ARRAY_PUSH(text, '\\');
            ARRAY_PUSH(text, *at);
        }
        ARRAY_PUSH(text, word + 1 < command->items + command->count ? ' ' : '\0');
    }
    return text.items;
}

void log_preamble(struct log *log, const string_list *command, pid_t parent)
{
    const struct settings *settings = log->logs->settings;

    if (settings->verbosity < 1)
        return;

    char *quoted = quote_command(command);
    log_line(log, '=',
             settings->tool == CALLGRIND ? "Callgrind, a call-graph generating cache profiler"
                                         : "Cachegrind, a high-precision tracing profiler");
    log_line(log, '=',
             "Stood in for by xtrace-valgrind " XTRACE_VERSION ", which is no part of Valgrind");
    log_line(log, '=',
             "Using xtrace in the manner of Valgrind-" FOLLOWED_VERSION "; rerun with -h for help");
    log_line(log, '=', "Command: %s", quoted);
    if (log->path)
        log_line(log, '=', "Parent PID: %d", parent);
    log_line(log, '=', "%s", "");
    free(quoted);
}
