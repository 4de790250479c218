// Questions about files that take a look at the file system.
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

// Whether two paths lead to one file, which exists.
static inline bool is_same_file(const char *path, const char *other_path)
{
    struct stat file, other;

    return !stat(path, &file) && !stat(other_path, &other) && file.st_dev == other.st_dev &&
           file.st_ino == other.st_ino;
}
