#include "symbols/generated/runtime_files.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "target/modules.h"
#include "target/procfs.h"
#include "util/clock.h"
#include "util/file.h"

// Both the start of a process and the time of a file are rounded down to a tick.
#define TIME_SLACK (20 * MILLISECOND)

enum { OPEN_FLAGS = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY }; // it may have become a FIFO

void runtime_files_find(struct runtime_files *files)
{
    struct thread_status status;

    if (files->is_found || files->is_closed || !procfs_status(files->pid, &status))
        return;

    char *directory = xasprintf("/proc/%d/root/tmp", files->pid);
    pid_t own_pid = files->virtual_pid   ? files->virtual_pid
                    : status.own_process ? status.own_process
                                         : files->pid;

    // Its root is out of reach once it has ended.
    files->directory = is_same_file(directory, "/tmp") ? -1 : open(directory, O_PATH | O_CLOEXEC);
    files->map_path = xasprintf("/tmp/perf-%d.map", own_pid);
    files->map_way = files->directory >= 0
                         ? xasprintf("/proc/self/fd/%d/perf-%d.map", files->directory, own_pid)
                         : files->map_path;
    files->user = status.user;
    files->start_time = procfs_start_time(files->pid);
    files->is_found = true;
    free(directory);
}

void runtime_files_offer(struct runtime_files *files, const struct xtrace_module *module)
{
    if (!files->dump_module && !fnmatch("jit-*.dump", basename(module->path), 0))
        files->dump_module = module;
}

static void blame(struct runtime_files *files, const char *path, const char *fault)
{
    if (!files->fault) {
        files->faulty_path = path;
        files->fault = fault;
    }
}

// Anyone may have put a file in /tmp, and nobody removes those of processes that have ended.
static bool is_own_map(struct runtime_files *files, const struct stat *status)
{
    if ((uint64_t)status->st_mtim.tv_sec * SECOND + status->st_mtim.tv_nsec + TIME_SLACK <
        files->start_time)
        return false;
    if (!S_ISREG(status->st_mode))
        blame(files, files->map_path, "it is not a regular file");
    else if (status->st_uid != files->user && status->st_uid != geteuid())
        blame(files, files->map_path, "it belongs to another user");
    else
        return true;
    return false;
}

static void read_map(struct runtime_files *files, uint64_t time)
{
    const struct stat *known = &files->map_status;
    struct stat status;

    if (!files->is_found || lstat(files->map_way, &status) != 0 || !is_own_map(files, &status) ||
        (!files->is_closed && status.st_size == known->st_size &&
         clock_change_time(&status) == clock_change_time(known)))
        return;

    int fd = open(files->map_way, OPEN_FLAGS | O_NOFOLLOW);
    if (fd < 0) {
        blame(files, files->map_path, "it cannot be opened");
        return;
    }
    if (fstat(fd, &files->map_status) == 0 && is_own_map(files, &files->map_status))
        perf_map_read(&files->map, fd, time, files->is_closed);
    close(fd);
    if (files->map.faults)
        blame(files, files->map_path, "it is damaged");
}

static void read_dump(struct runtime_files *files, uint64_t time)
{
    const struct mapped_file *file = &module_of(files->dump_module)->file;
    struct stat status;
    bool is_there =
        file->way && stat(file->way, &status) == 0 && status.st_ino == file->status.st_ino;

    if (is_there && status.st_size == files->dump_size)
        return;

    int fd = is_there ? open(file->way, OPEN_FLAGS) : -1;
    if (fd < 0) {
        blame(files, files->dump_module->path, "it cannot be opened");
        return;
    }
    files->dump_size = status.st_size;
    jitdump_read(&files->dump, fd, status.st_size, time);
    close(fd);
}

void runtime_files_read(struct runtime_files *files, uint64_t time)
{
    if (files->is_closed)
        return;
    read_map(files, time);
    if (files->dump_module)
        read_dump(files, time);
}

void runtime_files_close(struct runtime_files *files)
{
    uint64_t time = clock_now();

    files->is_closed = true;
    read_map(files, time);
    if (files->is_found && files->directory >= 0)
        close(files->directory);
    if (!files->dump_module)
        return;
    read_dump(files, time);
    if (files->dump.is_damaged || files->dump.offset != files->dump_size)
        blame(files, files->dump_module->path, "it is damaged or cut short");
}

// A perf map is written line by line, but a jitdump file may lag behind by a large buffer.
const char *runtime_files_name(const struct runtime_files *files, uint64_t address, uint64_t time)
{
    const struct announcement *found = announcements_before(&files->map.names, address, time);

    if (!found && files->dump_module && !files->is_closed && files->dump.names.latest_time <= time)
        return NULL;
    if (!found)
        found = announcements_before(&files->dump.names, address, time);
    if (!found)
        found = announcements_after(&files->dump.names, address, time);
    if (!found)
        found = announcements_after(&files->map.names, address, time);
    return found ? found->name : NULL;
}
