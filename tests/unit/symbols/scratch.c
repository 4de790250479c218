#include "scratch.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../unit.h"
#include "util/array.h"

static char directory[] = "/tmp/xtrace-test-XXXXXX";
static ARRAY(char *) paths;

int scratch_setup(void **state)
{
    (void)state;
    return mkdtemp(directory) ? 0 : -1;
}

int scratch_teardown(void **state)
{
    (void)state;
    ARRAY_FOR_EACH(path, paths) {
        unlink(*path);
        free(*path);
    }
    ARRAY_FINISH(paths);
    return rmdir(directory);
}

const char *scratch_file(const void *content, size_t size, mode_t mode)
{
    char *path = xasprintf("%s/file%zu", directory, paths.count);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, mode);

    ARRAY_PUSH(paths, path);
    assert_int_equal(write(fd, content, size), size);
    close(fd);
    return path;
}

char *read_whole(const char *path, size_t *size)
{
    struct stat status;
    int fd = open(path, O_RDONLY);

    assert_int_equal(fstat(fd, &status), 0);

    char *content = xcalloc(status.st_size + 1, 1);
    assert_int_equal(read(fd, content, status.st_size), status.st_size);
    close(fd);
    *size = status.st_size;
    return content;
}
