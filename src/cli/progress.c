#include "cli/progress.h"

#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#include "output/columns.h"
#include "symbols/symbols.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/terminal.h"

static uint64_t started;
static pid_t our_job;

bool progress_begin(pid_t job)
{
    our_job = job;
    started = clock_now();
    return isatty(STDERR_FILENO) && !terminal_is_dumb();
}

// Not while another job has the terminal, nor while the program runs it as a screen or edits a
// line.
static bool terminal_is_free(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    struct termios modes;

    return (foreground <= 0 || foreground == our_job) && !tcgetattr(STDERR_FILENO, &modes) &&
           (modes.c_lflag & (ICANON | ECHO)) == (ICANON | ECHO);
}

void progress_show(uint64_t instructions, const struct xtrace_insn *where)
{
    static uint64_t shown;
    unsigned seconds = (clock_now() - started) / SECOND;
    bool waiting = instructions == shown; // perhaps at a prompt, which the line would wipe out

    shown = instructions;
    if (seconds < 1 || waiting || !terminal_is_free())
        return;

    char *place = where ? symbols_describe(where) : NULL;
    message_progress("xtrace: %s instructions in %u s%s%s", DIGIT_GROUPS(instructions), seconds,
                     place ? ", now in " : "", place ? place : "");
    free(place);
}
