#include "cli/progress.h"

#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#include "output/columns.h"
#include "symbols/symbols.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/terminal.h"

bool progress_begin(struct progress *progress, pid_t job)
{
    *progress = (struct progress){.job = job, .started = clock_now()};
    return isatty(STDERR_FILENO) && !terminal_is_dumb();
}

// Not while another job has the terminal, nor while the program runs it as a screen or edits a
// line.
static bool terminal_is_free(pid_t our_job)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    struct termios modes;

    return (foreground <= 0 || foreground == our_job) && !tcgetattr(STDERR_FILENO, &modes) &&
           (modes.c_lflag & (ICANON | ECHO)) == (ICANON | ECHO);
}

void progress_show(void *user, uint64_t instructions, const struct xtrace_insn *where)
{
    struct progress *progress = user;
    unsigned seconds = (clock_now() - progress->started) / SECOND;
    bool waiting =
        instructions == progress->shown; // perhaps at a prompt, which the line would wipe out

    progress->shown = instructions;
    if (seconds < 1 || waiting || !terminal_is_free(progress->job))
        return;

    char *place = where ? symbols_describe(where) : NULL;
    message_progress("xtrace: %s instructions in %u s%s%s", DIGIT_GROUPS(instructions), seconds,
                     place ? ", now in " : "", place ? place : "");
    free(place);
}
