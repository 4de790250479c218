#pragma once

#include <stdbool.h>
#include <string.h>

// By their spelling alone, at any depth. The directory has no final slash.
static inline bool is_in_directory(const char *path, const char *directory)
{
    size_t length = strlen(directory);

    return strncmp(path, directory, length) == 0 && path[length] == '/';
}
