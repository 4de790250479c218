#include "symbols/lack.h"

#include <fnmatch.h>

#include "util/message.h"

enum {
    MOST_FAULTS = 10,
    MOST_OWN_FILES = 3,
};

static bool is_system_library(const char *path)
{
    return path[0] != '/' || !fnmatch("/lib*/*.so*", path, 0) ||
           !fnmatch("/usr/lib*/*.so*", path, 0);
}

static bool is_system_program(const char *path)
{
    return !fnmatch("/bin/*", path, 0) || !fnmatch("/sbin/*", path, 0) ||
           (!fnmatch("/usr/*", path, 0) && fnmatch("/usr/local/*", path, 0) &&
            fnmatch("/usr/src/*", path, 0));
}

static void note_up_to(unsigned *count, unsigned limit, const char *what, const char *path,
                       const char *cause)
{
    if (++*count <= limit)
        message_note("no %s for the code in %s: %s", what, path, cause);
    else if (*count == limit + 1 && limit > 1)
        message_note("no %s for the code in further files, such as %s: %s", what, path, cause);
}

void lack_note(struct lack_notes *notes, const char *what, const char *path,
               const struct lack *lack)
{
    if (!lack->ordinary)
        note_up_to(&notes->faults, MOST_FAULTS, what, path, lack->cause);
    else if (is_system_library(path))
        return;
    else if (is_system_program(path))
        note_up_to(&notes->system_programs, 1, what, path, lack->cause);
    else
        note_up_to(&notes->own_files, MOST_OWN_FILES, what, path, lack->cause);
}
