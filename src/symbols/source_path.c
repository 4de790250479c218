#include "symbols/source_path.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/file_path.h"

// Without empty components, "." and, where something comes before it, "..".
static char *simplified(const char *path)
{
    char *result = xcalloc(strlen(path) + 2, 1);
    char *floor = result + (path[0] == '/'), *end = floor; // no ".." reaches below the floor

    result[0] = '/';
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");

        bool is_parent = length == 2 && strncmp(path, "..", 2) == 0;
        if (is_parent && end > floor) {
            for (end--; end > floor && end[-1] != '/';)
                end--;
        } else if (length != 1 || path[0] != '.') {
            end = mempcpy(end, path, length);
            *end++ = '/';
            floor = is_parent ? end : floor;
        }
    }
    end[end > result ? -1 : 0] = '\0';
    return result;
}

char *source_path(const char *directory, const char *name)
{
    // libdw has put the directory before the names of the files that are right in it.
    bool joins = name[0] != '/' && directory && *directory && !is_in_directory(name, directory);
    char *whole = joins ? xasprintf("%s/%s", directory, name) : xstrdup(name);
    char *path = simplified(whole), *real;

    // After a symbolic link, ".." does not lead back to where the link is.
    if (whole[0] == '/' && strstr(whole, "/../") && !is_same_file(whole, path) &&
        (real = realpath(whole, NULL))) {
        free(path);
        path = real;
    }
    free(whole);
    return path;
}
