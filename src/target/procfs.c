#include "target/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/file.h"
#include "util/privileges.h"

struct proc_path {
    char text[64];
};

static struct proc_path path_of(pid_t tid, const char *name)
{
    struct proc_path path;

    snprintf(path.text, sizeof path.text, "/proc/%d/%s", tid, name);
    return path;
}

int procfs_open(pid_t tid, const char *name, int flags)
{
    struct proc_path path = path_of(tid, name);

    return open(path.text, flags | O_CLOEXEC);
}

static void take_field(struct thread_status *status, const char *name, char *value)
{
    if (!strcmp(name, "State")) {
        status->dead = strchr("ZX", value[strspn(value, " \t")]) != NULL;
    } else if (!strcmp(name, "Tgid")) {
        status->process = (pid_t)strtol(value, NULL, 10);
    } else if (!strcmp(name, "NStgid")) {
        status->own_process =
            (pid_t)strtol(strrchr(value, '\t') ? strrchr(value, '\t') : value, NULL, 10);
    } else if (!strcmp(name, "PPid")) {
        status->parent = (pid_t)strtol(value, NULL, 10);
    } else if (!strcmp(name, "Kthread")) {
        status->is_kernel_thread = strtol(value, NULL, 10);
    } else if (!strcmp(name, "VmLck")) {
        status->has_memory = true;
        status->has_locked_memory = strtol(value, NULL, 10);
    } else if (!strcmp(name, "x86_Thread_features")) {
        status->has_shadow_stack = strstr(value, "shstk");
    } else if (!strcmp(name, "SigBlk")) {
        status->blocked = strtoull(value, NULL, 16);
    } else if (!strcmp(name, "TracerPid")) {
        status->tracer = (pid_t)strtol(value, NULL, 10);
    } else if (!strcmp(name, "Uid")) {
        strtoul(value, &value, 10);
        status->user = strtoul(value, NULL, 10);
    } else if (!strcmp(name, "SigPnd")) {
        status->own_pending = strtoull(value, NULL, 16);
    } else if (!strcmp(name, "ShdPnd")) {
        status->pending = strtoull(value, NULL, 16);
    } else if (!strcmp(name, "SigIgn")) {
        status->ignored = strtoull(value, NULL, 16);
    } else if (!strcmp(name, "SigCgt")) {
        status->caught = strtoull(value, NULL, 16);
    } else if (!strcmp(name, "Seccomp")) {
        status->seccomp_mode = strtoul(value, NULL, 10);
    } else if (!strcmp(name, "Seccomp_filters")) {
        status->seccomp_filters = strtoul(value, NULL, 10);
    }
}

bool procfs_status(pid_t tid, struct thread_status *status)
{
    struct proc_path path = path_of(tid, "status");
    FILE *file = fopen(path.text, "re");
    char line[256];

    *status = (struct thread_status){0};
    if (!file)
        return false;
    while (fgets(line, sizeof line, file)) {
        char *value = line;
        const char *name = strsep(&value, ":");

        if (value)
            take_field(status, name, value);
    }
    fclose(file);
    return status->process != 0;
}

static bool has_children(pid_t pid, pid_t tid)
{
    char name[32], first;

    snprintf(name, sizeof name, "task/%d/children", tid);

    int fd = procfs_open(pid, name, O_RDONLY);
    if (fd < 0)
        return false;

    bool found = read(fd, &first, 1) == 1;
    close(fd);
    return found;
}

static void move_parents_to_front(pid_t pid, tid_list *tids)
{
    for (size_t i = 1; i < tids->count; i++) {
        pid_t tid = tids->items[i];

        if (has_children(pid, tid)) {
            memmove(tids->items + 1, tids->items, i * sizeof tid);
            tids->items[0] = tid;
        }
    }
}

tid_list procfs_threads(pid_t pid)
{
    struct proc_path path = path_of(pid, "task");
    DIR *directory = opendir(path.text);
    tid_list tids = {0};

    if (!directory)
        return tids;
    for (struct dirent *entry; (entry = readdir(directory));) {
        if (entry->d_name[0] != '.')
            ARRAY_PUSH(tids, (pid_t)strtol(entry->d_name, NULL, 10));
    }
    closedir(directory);
    move_parents_to_front(pid, &tids);
    return tids;
}

// Reads a file's first line, and leaves `line` alone if there is none.
static void read_line(const char *path, char *line, int size)
{
    FILE *file = fopen(path, "re");

    if (!file)
        return;
    if (fgets(line, size, file))
        line[strcspn(line, "\n")] = '\0';
    fclose(file);
}

bool procfs_is_named(pid_t tid, const char *name)
{
    struct proc_path command = path_of(tid, "comm");
    char line[32] = "";

    read_line(command.text, line, sizeof line);
    return strcmp(line, name) == 0;
}

char *procfs_executable(pid_t tid)
{
    struct proc_path link = path_of(tid, "exe"), command = path_of(tid, "comm");
    char name[PATH_MAX] = "";

    if (readlink(link.text, name, sizeof name - 1) < 0)
        read_line(command.text, name, sizeof name);
    return xstrdup(name);
}

char *procfs_arguments(pid_t tid, size_t *size)
{
    enum { MOST_BYTES = 1 << 15 };
    char *text = must_have(malloc(MOST_BYTES + 1));
    int fd = procfs_open(tid, "cmdline", O_RDONLY);
    ssize_t got = fd < 0 ? 0 : read(fd, text, MOST_BYTES);

    *size = got > 0 ? got : 0;
    if (*size && text[*size - 1])
        text[(*size)++] = '\0';
    if (fd >= 0)
        close(fd);
    return text;
}

uint64_t procfs_stat_field(pid_t pid, int number)
{
    enum { NAME_FIELD = 2 }; // which may hold spaces
    char text[1024] = "";
    int fd = procfs_open(pid, "stat", O_RDONLY);

    if (fd < 0)
        return 0;

    const char *field = read(fd, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(fd);
    for (int i = NAME_FIELD; field && i < number; i++)
        field = strchr(field + 1, ' ');
    return field ? strtoull(field, NULL, 10) : 0;
}

uint64_t procfs_start_time(pid_t pid)
{
    enum { START_TIME_FIELD = 22 };
    uint64_t since_boot =
        procfs_stat_field(pid, START_TIME_FIELD) * (SECOND / sysconf(_SC_CLK_TCK));

    if (!since_boot)
        return 0;
    return clock_nanoseconds(CLOCK_REALTIME) - clock_nanoseconds(CLOCK_BOOTTIME) + since_boot;
}

bool procfs_lost_privileges(pid_t tid)
{
    struct proc_path link = path_of(tid, "exe");
    struct stat file;

    return stat(link.text, &file) == 0 && privileges_are_lost(&file);
}

bool procfs_shares_namespace(pid_t tid, const char *kind)
{
    char name[16];

    snprintf(name, sizeof name, "ns/%s", kind);

    struct proc_path ours = path_of(getpid(), name), theirs = path_of(tid, name);
    return is_same_file(ours.text, theirs.text);
}

int procfs_visit_ipc_namespace(pid_t tid)
{
    if (procfs_shares_namespace(tid, "ipc"))
        return -1;

    int home = procfs_open(getpid(), "ns/ipc", O_RDONLY);
    int away = procfs_open(tid, "ns/ipc", O_RDONLY);
    // With no right to enter our own, there would be no way back.
    bool moved = setns(home, CLONE_NEWIPC) == 0 && setns(away, CLONE_NEWIPC) == 0;
    close(away);
    if (!moved)
        close(home);
    return moved ? home : -1;
}

void procfs_return_to_ipc_namespace(int home)
{
    if (home >= 0) {
        setns(home, CLONE_NEWIPC);
        close(home);
    }
}

int procfs_yama_scope(void)
{
    char line[16] = "0";

    read_line("/proc/sys/kernel/yama/ptrace_scope", line, sizeof line);
    return (int)strtol(line, NULL, 10);
}

long procfs_runnable_threads(void)
{
    char line[128] = "", *field = line;

    read_line("/proc/loadavg", line, sizeof line);
    for (int averages = 0; averages < 3; averages++)
        strtod(field, &field);
    return strtol(field, NULL, 10);
}
