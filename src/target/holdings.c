#include "target/holdings.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
    MOST_HOLDINGS = 4096,
    SHARE_OF_DESCRIPTORS = 4, // one in so many
    MOST_PRECAUTION_BYTES = 1 << 30,
};

static size_t capacity(void)
{
    struct rlimit files = {0};

    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur /= SHARE_OF_DESCRIPTORS;
    return files.rlim_cur < MOST_HOLDINGS ? files.rlim_cur : MOST_HOLDINGS;
}

// Before Linux 5.8 the mount is always 0, and only the device tells mounts apart.
static bool examine(const char *path, struct holding *holding, uint64_t *size)
{
    struct statx status;

    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_INO | STATX_SIZE | STATX_MNT_ID, &status))
        return false;
    holding->mount = status.stx_mnt_id;
    holding->device = makedev(status.stx_dev_major, status.stx_dev_minor);
    holding->inode = status.stx_ino;
    *size = status.stx_size;
    return true;
}

// Whether it is on a mount that nobody will try to unmount while xtrace runs.
static bool is_on_lasting_mount(const struct holding *file)
{
    static const char *const places[] = {"/", ".", "/tmp", "/var/tmp", "/dev/shm", "/home"};
    struct holding place;
    uint64_t size;

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (examine(places[i], &place, &size) &&
            (file->mount ? place.mount == file->mount : place.device == file->device))
            return true;
    }
    return false;
}

static const char *hold(struct holdings *holdings, const char *path, struct holding added,
                        size_t limit)
{
    ARRAY_FOR_EACH(old, holdings->all) {
        if (old->inode == added.inode && old->device == added.device && old->mount == added.mount)
            return old->way;
    }
    if (holdings->all.count >= limit || (added.fd = open(path, O_PATH | O_CLOEXEC)) < 0)
        return NULL;
    added.way = xasprintf("/proc/self/fd/%d", added.fd);
    added.in_the_way = !is_on_lasting_mount(&added);
    ARRAY_PUSH(holdings->all, added);
    return added.way;
}

const char *holdings_add(struct holdings *holdings, const char *path)
{
    struct holding added;
    uint64_t size;

    return examine(path, &added, &size) ? hold(holdings, path, added, capacity()) : NULL;
}

// NFS gives a file that is deleted while held another name, so that its directory cannot go.
static bool is_on_nfs(const char *path)
{
    struct statfs system;

    return statfs(path, &system) == 0 && system.f_type == NFS_SUPER_MAGIC;
}

const char *holdings_add_as_precaution(struct holdings *holdings, const char *path)
{
    struct holding added;
    uint64_t size;

    if (!examine(path, &added, &size) ||
        size > MOST_PRECAUTION_BYTES - holdings->precaution_bytes || !is_on_lasting_mount(&added) ||
        is_on_nfs(path))
        return NULL;

    size_t count = holdings->all.count;
    const char *way = hold(holdings, path, added, capacity() / 2);
    if (holdings->all.count > count)
        holdings->precaution_bytes += size;
    return way;
}

bool holdings_are_in_the_way(const struct holdings *holdings)
{
    ARRAY_FOR_EACH(holding, holdings->all) {
        if (holding->in_the_way)
            return true;
    }
    return false;
}

void holdings_make_way(struct holdings *holdings)
{
    int nothing = open("/dev/null", O_PATH | O_CLOEXEC);

    ARRAY_FOR_EACH(holding, holdings->all) {
        if (holding->in_the_way && dup3(nothing, holding->fd, O_CLOEXEC) >= 0)
            *holding = (struct holding){.fd = holding->fd, .way = holding->way};
    }
    close(nothing);
}
