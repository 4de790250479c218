// Questions about file paths that need no look at the file system.
#pragma once

#include <stdbool.h>
#include <string.h>

// Whether `path` lies under `directory`, at any depth, going by their spelling alone. `directory`
// has no final slash.
static inline bool is_in_directory(const char *path, const char *directory)
{
    size_t length = strlen(directory);

    return strncmp(path, directory, length) == 0 && path[length] == '/';
}
