#include "engine/repeat/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "engine/repeat/call_access.h"
#include "engine/repeat/repeat_state.h"
#include "util/hash.h"

enum { BLOCK_BYTES = 4096, SECTOR_BYTES = 512 };

static struct file_table *files_of(const struct thread *thread)
{
    return &repeat_of(thread)->files;
}

static uint64_t virtual_date(struct thread *thread)
{
    schedule_update_time(thread);
    return VIRTUAL_EPOCH + repeat_of(thread)->schedule.now;
}

void files_init(struct file_table *files)
{
    *files = (struct file_table){.start = clock_nanoseconds(CLOCK_REALTIME),
                                 .directories_date = VIRTUAL_EPOCH + VIRTUAL_START};
}

void files_finish(struct file_table *files)
{
    map_finish_and_free(&files->records);
}

static uint64_t key_of(uint64_t device, uint64_t inode)
{
    return hash_mix(hash_mix(HASH_START, device), inode);
}

// The inode 0 stands for the device itself.
static struct file_record *record_of(struct file_table *files, uint64_t device, uint64_t inode)
{
    struct file_record *record = map_get(&files->records, key_of(device, inode));

    if (!record) {
        record = xmemdup(&(struct file_record){.number = ++files->numbers_given}, sizeof *record);
        map_put(&files->records, key_of(device, inode), record);
    }
    return record;
}

const struct file_record *files_find(const struct file_table *files, const struct stat *status)
{
    return map_get(&files->records, key_of(status->st_dev, status->st_ino));
}

struct file_record *files_renew(struct file_table *files, const struct stat *status)
{
    bool is_known = files_find(files, status);
    struct file_record *record = record_of(files, status->st_dev, status->st_ino);

    if (is_known)
        *record = (struct file_record){.number = ++files->numbers_given};
    return record;
}

bool files_examine(const struct thread *thread, int descriptor, struct stat *status)
{
    return stat(call_descriptor_path(thread, descriptor).text, status) == 0;
}

int files_path_argument(long number)
{
    switch (number) {
    case SYS_open:
    case SYS_creat:
    case SYS_stat:
    case SYS_lstat:
    case SYS_statfs:
    case SYS_access:
    case SYS_readlink:
    case SYS_execve:
    case SYS_chdir:
    case SYS_mkdir:
    case SYS_mknod:
    case SYS_truncate:
    case SYS_utime:
    case SYS_utimes:
        return 0;
    case SYS_openat:
    case SYS_openat2:
    case SYS_newfstatat:
    case SYS_statx:
    case SYS_faccessat:
    case SYS_faccessat2:
    case SYS_readlinkat:
    case SYS_execveat:
    case SYS_mkdirat:
    case SYS_mknodat:
    case SYS_utimensat:
        return 1;
    default:
        return -1;
    }
}

int files_open_flags(const struct thread *thread)
{
    const struct system_call *call = &thread->call;

    switch (call->number) {
    case SYS_open:
        return (int)call->arguments[1] & INT_MAX;
    case SYS_openat:
        return (int)call->arguments[2] & INT_MAX;
    case SYS_openat2:
        return (int)memory_word(&thread->process->space->memory, call->arguments[2]) & INT_MAX;
    case SYS_creat:
        return O_CREAT | O_WRONLY | O_TRUNC;
    default:
        return -1;
    }
}

// Looks at the file that the thread's call names.
static bool examine_path(const struct thread *thread, struct stat *status)
{
    const uint64_t *arguments = thread->call.arguments;
    int at = files_path_argument(thread->call.number),
        directory = at ? (int)arguments[0] : AT_FDCWD;
    char path[PATH_MAX], *way;

    if (!call_read_text(thread, arguments[at], path, sizeof path))
        return files_examine(thread, directory, status);
    if (path[0] == '/' || directory == AT_FDCWD)
        way = xasprintf("/proc/%d/%s/%s", thread->tid, path[0] == '/' ? "root" : "cwd", path);
    else
        way = xasprintf("/proc/%d/fd/%d/%s", thread->tid, directory, path);

    bool exists = stat(way, status) == 0;
    free(way);
    return exists;
}

static bool changes_directory(long number)
{
    switch (number) {
    case SYS_mkdir:
    case SYS_mkdirat:
    case SYS_mknod:
    case SYS_mknodat:
    case SYS_rmdir:
    case SYS_unlink:
    case SYS_unlinkat:
    case SYS_rename:
    case SYS_renameat:
    case SYS_renameat2:
    case SYS_link:
    case SYS_linkat:
    case SYS_symlink:
    case SYS_symlinkat:
        return true;
    default:
        return false;
    }
}

static bool opens_for_writing(int flags)
{
    return flags >= 0 && flags & (O_WRONLY | O_RDWR | O_CREAT);
}

// Files take their dates from a clock that lags. It must pass the run's start before any changes.
static void await_file_clock(const struct file_table *files)
{
    for (int tries = 0; tries < 100 && clock_nanoseconds(CLOCK_REALTIME_COARSE) < files->start;
         tries++)
        nanosleep(&(struct timespec){.tv_nsec = 200 * MICROSECOND}, NULL);
}

void files_entered(struct thread *thread)
{
    struct file_table *files = files_of(thread);
    struct repeat_thread *own = thread->repeat;
    int flags = files_open_flags(thread);
    struct stat status;

    if (opens_for_writing(flags) || changes_directory(thread->call.number))
        await_file_clock(files);
    own->creates_file = flags >= 0 && ((flags & O_TMPFILE) == O_TMPFILE ||
                                       (flags & O_CREAT && !examine_path(thread, &status)));
    if (flags >= 0 && files->has_fifos && examine_path(thread, &status) &&
        S_ISFIFO(status.st_mode)) {
        own->wait.waker = WAKER_ANYONE;
        own->wait.what = "the other end of a FIFO";
    } else if (flags >= 0) {
        own->wait.is_quiet = true;
    }
}

static void note_change(struct thread *thread, const struct stat *status, bool is_new)
{
    struct file_table *files = files_of(thread);
    struct file_record *record =
        is_new ? files_renew(files, status) : record_of(files, status->st_dev, status->st_ino);

    record->changed_at = virtual_date(thread);
    if (is_new && S_ISFIFO(status->st_mode))
        record->is_own = files->has_fifos = true;
    if (is_new)
        files->directories_date = record->changed_at;
}

// A date that the program has set itself is either before the run or far in the future.
static struct timespec fix_date(struct thread *thread, struct file_record *record, mode_t mode,
                                struct timespec date)
{
    const struct file_table *files = files_of(thread);
    uint64_t real = time_from_timespec(date);

    if (!S_ISREG(mode) && !S_ISDIR(mode) && !S_ISLNK(mode))
        return time_to_timespec(VIRTUAL_EPOCH + VIRTUAL_START);
    if (real < files->start || real > clock_nanoseconds(CLOCK_REALTIME) + SECOND)
        return date;
    if (S_ISDIR(mode))
        return time_to_timespec(files->directories_date);
    if (!record->changed_at)
        record->changed_at = virtual_date(thread);
    return time_to_timespec(record->changed_at);
}

static void fix_status(struct thread *thread, struct stat *status)
{
    struct file_table *files = files_of(thread);
    struct file_record *record = record_of(files, status->st_dev, status->st_ino);

    status->st_dev = record_of(files, status->st_dev, 0)->number;
    status->st_ino = record->number;
    status->st_atim = status->st_mtim = fix_date(thread, record, status->st_mode, status->st_mtim);
    status->st_ctim = fix_date(thread, record, status->st_mode, status->st_ctim);
    if (S_ISDIR(status->st_mode))
        status->st_size = BLOCK_BYTES;
    status->st_blksize = BLOCK_BYTES;
    status->st_blocks =
        (status->st_size + BLOCK_BYTES - 1) / BLOCK_BYTES * (BLOCK_BYTES / SECTOR_BYTES);
}

static void fix_stat(struct thread *thread, uint64_t address)
{
    struct stat status;

    if (!call_read(thread, address, &status, sizeof status))
        return;
    fix_status(thread, &status);
    call_write(thread, address, &status, sizeof status);
}

static struct statx_timestamp as_timestamp(struct timespec date)
{
    return (struct statx_timestamp){.tv_sec = date.tv_sec, .tv_nsec = date.tv_nsec};
}

// Only the basic facts are kept, since the others differ with the kernel.
static void fix_statx(struct thread *thread, uint64_t address)
{
    struct statx real;

    if (!call_read(thread, address, &real, sizeof real))
        return;

    struct stat status = {.st_dev = makedev(real.stx_dev_major, real.stx_dev_minor),
                          .st_ino = real.stx_ino,
                          .st_mode = real.stx_mode,
                          .st_size = (off_t)real.stx_size,
                          .st_mtim = {real.stx_mtime.tv_sec, real.stx_mtime.tv_nsec},
                          .st_ctim = {real.stx_ctime.tv_sec, real.stx_ctime.tv_nsec}};
    fix_status(thread, &status);

    struct statx fixed = {
        .stx_mask = STATX_BASIC_STATS,
        .stx_blksize = status.st_blksize,
        .stx_nlink = real.stx_nlink,
        .stx_uid = real.stx_uid,
        .stx_gid = real.stx_gid,
        .stx_mode = real.stx_mode,
        .stx_ino = status.st_ino,
        .stx_size = status.st_size,
        .stx_blocks = status.st_blocks,
        .stx_atime = as_timestamp(status.st_atim),
        .stx_ctime = as_timestamp(status.st_ctim),
        .stx_mtime = as_timestamp(status.st_mtim),
        .stx_rdev_major = real.stx_rdev_major,
        .stx_rdev_minor = real.stx_rdev_minor,
        .stx_dev_major = major(status.st_dev),
        .stx_dev_minor = minor(status.st_dev),
    };
    call_write(thread, address, &fixed, sizeof fixed);
}

static int compare_entries(const void *left, const void *right)
{
    return strcmp((*(struct dirent64 *const *)left)->d_name,
                  (*(struct dirent64 *const *)right)->d_name);
}

// The positions keep their order, so that the listing goes on from the right one.
static void sort_listing(struct thread *thread, size_t size)
{
    const uint64_t *arguments = thread->call.arguments;
    char *listed = xcalloc(2, size + sizeof(struct dirent64)), *sorted = listed + size,
         *end = sorted;
    ARRAY(struct dirent64 *) entries = {0};
    struct stat directory;

    if (files_examine(thread, (int)arguments[0], &directory) &&
        call_read(thread, arguments[1], listed, size)) {
        for (char *at = listed; at < sorted; at += ((struct dirent64 *)at)->d_reclen)
            ARRAY_PUSH(entries, (struct dirent64 *)at);
    }
    ARRAY_SORT(entries, compare_entries);

    const struct dirent64 *unsorted = (struct dirent64 *)listed;
    ARRAY_FOR_EACH(entry, entries) {
        struct dirent64 *copy = memcpy(end, *entry, (*entry)->d_reclen);

        copy->d_ino = record_of(files_of(thread), directory.st_dev, copy->d_ino)->number;
        copy->d_off = unsorted->d_off;
        unsorted = (const struct dirent64 *)((const char *)unsorted + unsorted->d_reclen);
        end += copy->d_reclen;
    }
    call_write(thread, arguments[1], sorted, end - sorted);
    ARRAY_FINISH(entries);
    free(listed);
}

void files_succeeded(struct thread *thread)
{
    const uint64_t *arguments = thread->call.arguments;
    long number = thread->call.number;
    struct stat status;

    if (changes_directory(number))
        files_of(thread)->directories_date = virtual_date(thread);
    if ((opens_for_writing(files_open_flags(thread)) || number == SYS_memfd_create) &&
        files_examine(thread, (int)call_result(thread), &status))
        note_change(thread, &status, thread->repeat->creates_file || number == SYS_memfd_create);

    switch (number) {
    case SYS_stat:
    case SYS_lstat:
    case SYS_fstat:
        fix_stat(thread, arguments[1]);
        break;
    case SYS_newfstatat:
        fix_stat(thread, arguments[2]);
        break;
    case SYS_statx:
        fix_statx(thread, arguments[4]);
        break;
    case SYS_getdents64:
        sort_listing(thread, call_result(thread));
        // Which names come in which batch is up to the file system.
        if (call_result(thread) &&
            call_result(thread) + sizeof(struct dirent64) > (uint32_t)arguments[2])
            repeat_note_unfixed(repeat_of(thread), "the order of a long directory");
        break;
    case SYS_mkdir:
    case SYS_mkdirat:
    case SYS_mknod:
    case SYS_mknodat:
    case SYS_truncate:
    case SYS_utime:
    case SYS_utimes:
    case SYS_utimensat:
        if (examine_path(thread, &status))
            note_change(thread, &status, changes_directory(number));
        break;
    default:
        break;
    }
}
