#include "util/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

enum { USUAL_WIDTH = 80 };

unsigned terminal_width(int descriptor)
{
    struct winsize window;

    return !ioctl(descriptor, TIOCGWINSZ, &window) && window.ws_col ? window.ws_col : USUAL_WIDTH;
}

bool terminal_is_dumb(void)
{
    const char *kind = getenv("TERM");

    return kind && strcmp(kind, "dumb") == 0;
}
