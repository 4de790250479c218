#include "engine/repeat/system_files.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engine/repeat/call_access.h"
#include "engine/repeat/made_up_files.h"
#include "engine/repeat/repeat_state.h"
#include "engine/repeat/vdso.h"
#include "engine/task/own_calls.h"

enum { LONGEST_PATH = 256 }; // of those that matter here

// The program finds no such files, unless they are made up.
static const char *const hidden[] = {
    "/proc/cgroups",
    "/proc/self/cgroup",
    "/sys/fs/cgroup*",
    "/sys/fs/selinux*",
    "/sys/kernel/mm*",
    "/sys/devices/system/cpu/*",
    "/sys/devices/system/node*",
    "/sys/devices/system/clocksource*",
    NULL,
};

// These hold nothing but what the program has put there.
static const char *const harmless[] = {
    "/proc/self/cmdline",
    "/proc/self/environ",
    "/proc/self/fd",
    "/proc/self/mem",
    "/proc/self*/comm",
    "/proc/self/coredump_filter",
    NULL,
};

// We read these as they grow, in real time.
static const char *const code_lists[] = {"/tmp/perf-*.map", "*/jit-*.dump", NULL};

static bool matches_any(const char *const *globs, const char *path)
{
    while (*globs && fnmatch(*globs, path, 0) != 0)
        globs++;
    return *globs;
}

static bool is_system_path(const char *path)
{
    return !strncmp(path, "/proc/", strlen("/proc/")) || !strncmp(path, "/sys/", strlen("/sys/")) ||
           !strcmp(path, "/proc");
}

static bool read_system_path(const struct thread *thread, char path[LONGEST_PATH])
{
    int at = files_path_argument(thread->call.number);

    return at >= 0 && call_read_text(thread, thread->call.arguments[at], path, LONGEST_PATH) &&
           is_system_path(path);
}

// Spells the ids in a path of /proc as the kernel knows them; or `for_user`, the same in every run.
// The caller frees the result.
static char *respell(const struct thread *thread, const char *path, bool for_user)
{
    char *spelt = xstrdup("");

    for (const char *part = path, *end; *part; part = end) {
        bool is_first = part == path + strlen("/proc");
        bool is_id = !strncmp(path, "/proc/", strlen("/proc/")) &&
                     isdigit((unsigned char)part[1]) &&
                     (is_first || (part - path > 5 && !strncmp(part - 5, "/task", 5)));
        pid_t real =
            is_id ? ids_to_real(&repeat_of(thread)->ids, (pid_t)strtol(part + 1, NULL, 10)) : 0;
        char *longer;

        end = strchrnul(part + 1, '/');
        if (!is_id)
            longer = xasprintf("%s%.*s", spelt, (int)(end - part), part);
        else if (for_user)
            longer = xasprintf("%s/%s", spelt,
                               is_first && real == thread->process->record->pid ? "self" : "ID");
        else
            longer = xasprintf("%s/%d", spelt, real);
        free(spelt);
        spelt = longer;
    }
    return spelt;
}

// Gives the program a file in memory. False if it may not have one.
static bool open_made_up(struct thread *thread, made_up_writer *write_contents, long *result)
{
    const uint64_t arguments[6] = {vdso_put_scratch(thread, "xtrace", sizeof "xtrace"),
                                   files_open_flags(thread) & O_CLOEXEC ? MFD_CLOEXEC : 0};

    struct stat status;

    *result = thread_inject(thread, SYS_memfd_create, arguments);
    if (*result < 0)
        return false;

    FILE *out = fopen(call_descriptor_path(thread, (int)*result).text, "we");
    if (!out) {
        thread_inject(thread, SYS_close, (uint64_t[6]){*result});
        return false;
    }
    if (fstat(fileno(out), &status) == 0)
        files_renew(&repeat_of(thread)->files, &status);
    schedule_update_time(thread);
    write_contents(out, thread);
    fclose(out);
    return true;
}

static bool answer_link(struct thread *thread, long *result)
{
    const uint64_t *rest = thread->call.arguments + files_path_argument(thread->call.number) + 1;
    char text[16];
    int length = snprintf(text, sizeof text, "%d",
                          ids_to_virtual(&repeat_of(thread)->ids, thread->process->record->pid));

    *result = length < (int)rest[1] ? length : (int)rest[1];
    return *result > 0 && call_write(thread, rest[0], text, *result);
}

bool system_files_answer(struct thread *thread, long *result)
{
    long number = thread->call.number;
    char given[LONGEST_PATH];

    if (!read_system_path(thread, given))
        return false;
    if ((number == SYS_readlink || number == SYS_readlinkat) && !strcmp(given, "/proc/self"))
        return answer_link(thread, result);

    char *path = respell(thread, given, true);
    made_up_writer *writer = made_up_file(path);
    bool is_hidden = matches_any(hidden, path);
    int flags = files_open_flags(thread);

    free(path);
    if (writer)
        return flags >= 0 && (flags & O_ACCMODE) == O_RDONLY &&
               open_made_up(thread, writer, result);
    *result = -ENOENT;
    return is_hidden;
}

void system_files_entered(struct thread *thread)
{
    char given[LONGEST_PATH];

    if (!read_system_path(thread, given))
        return;

    char *path = respell(thread, given, false);

    if (strcmp(path, given) != 0)
        call_replace_argument(thread, files_path_argument(thread->call.number),
                              vdso_put_scratch(thread, path, strlen(path) + 1));
    free(path);
}

// Such a link may hold a real id or the number of an inode, as in "pipe:[4711]".
static void check_link(struct thread *thread)
{
    uint64_t address = thread->call.arguments[files_path_argument(thread->call.number) + 1];
    size_t length = call_result(thread) < LONGEST_PATH ? call_result(thread) : LONGEST_PATH - 1;
    char given[LONGEST_PATH], target[LONGEST_PATH] = "";

    if (!read_system_path(thread, given) || !call_read(thread, address, target, length) ||
        (target[0] == '/' && !is_system_path(target)))
        return;

    char *path = respell(thread, given, true);

    repeat_note_unfixed(repeat_of(thread), "%s", path);
    free(path);
}

// The descriptor tells which file it is, by whatever way the program has reached that.
static void check_opened(struct thread *thread)
{
    char opened[LONGEST_PATH] = "";

    if (readlink(call_descriptor_path(thread, (int)call_result(thread)).text, opened,
                 sizeof opened - 1) < 0)
        repeat_note_unfixed(repeat_of(thread), "the files of %s, which we may not inspect",
                            thread->process->record->path);
    if (matches_any(code_lists, opened))
        repeat_note_unfixed(repeat_of(thread), "the names of generated code");
    if (!is_system_path(opened))
        return;

    char *path = respell(thread, opened, true);

    if (!matches_any(harmless, path))
        repeat_note_unfixed(repeat_of(thread), "%s", path);
    free(path);
}

void system_files_succeeded(struct thread *thread)
{
    if (files_open_flags(thread) >= 0)
        check_opened(thread);
    else if (thread->call.number == SYS_readlink || thread->call.number == SYS_readlinkat)
        check_link(thread);
}
