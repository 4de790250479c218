#include "util/message.h"

#include <stdarg.h>
#include <stdio.h>

static void say(const char *label, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

static void say(const char *label, const char *format, va_list arguments)
{
    char text[4096];

    vsnprintf(text, sizeof text, format, arguments);
    fprintf(stderr, "xtrace: %s%s\n", label, text);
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

    va_start(arguments, format);
    say("note: ", format, arguments);
    va_end(arguments);
}
