// Why a module has no names or no lines, and when the user is told.
#pragma once

#include <stdbool.h>

struct lack {
    const char *cause; // NULL if nothing is lacking; lives until xtrace exits
    bool ordinary;     // it was built that way, and nothing is wrong
};

#define LACK_STRIPPED ((struct lack){"it is stripped, and no debug file was found", true})
#define LACK_NO_DEBUG_INFO ((struct lack){"it has no debug information (compile with -g)", true})

// Zeroed, it is ready for use.
struct lack_notes {
    unsigned faults, own_files, system_programs; // how many lacks of each kind have come up
};

// Says that there are no `what` for the file, unless that would be noise: an ordinary lack is noted
// for the first few of the user's own files, for one of the system's programs, and for none of its
// libraries.
void lack_note(struct lack_notes *notes, const char *what, const char *path,
               const struct lack *lack);
