#include "util/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "util/escape.h"
#include "util/terminal.h"

#define ERASE_LINE "\r\033[K"

enum { LONGEST_MESSAGE = 8192 };

// Static, like the stderr that they describe; signal handlers print messages too.
static bool is_quiet, progress_shown;

// Allocates nothing, since it also says that memory has run out.
static void say(const char *label, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

static void say(const char *label, const char *format, va_list arguments)
{
    char text[LONGEST_MESSAGE], safe[ESCAPED_SIZE(LONGEST_MESSAGE)];
    int caller_errno = errno;

    vsnprintf(text, sizeof text, format, arguments);
    escape_into(safe, text, true);
    fprintf(stderr, "%sxtrace: %s%s\n", progress_shown ? ERASE_LINE : "", label, safe);
    progress_shown = false;
    errno = caller_errno;
}

void message_error(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say("", format, arguments);
    va_end(arguments);
}

void message_warning(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say("warning: ", format, arguments);
    va_end(arguments);
}

void message_note(const char *format, ...)
{
    va_list arguments;

    if (is_quiet)
        return;
    va_start(arguments, format);
    say("note: ", format, arguments);
    va_end(arguments);
}

void message_set_quiet(bool quiet)
{
    is_quiet = quiet;
}

void message_progress(const char *format, ...)
{
    char text[256], safe[ESCAPED_SIZE(sizeof text)];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    escape_into(safe, text, true);

    // A line that wrapped could not be erased.
    fprintf(stderr, ERASE_LINE "%.*s\r", (int)terminal_width(STDERR_FILENO) - 1, safe);
    progress_shown = true;
}

void message_clear_progress(void)
{
    if (progress_shown)
        fputs(ERASE_LINE, stderr);
    progress_shown = false;
}
