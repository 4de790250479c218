// Everything xtrace says on stderr apart from reports: one line each, in one write.
// Formats are printf's, without the newline; %m gives the errno of the caller.
// Control characters in the result are escaped, and errno is left as it was.
#pragma once

#include <stdbool.h>

enum {
    EXIT_OWN_FAILURE = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

void message_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
// Something makes the numbers or the program's behaviour less than exact. Shown even under -q.
void message_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));
// Good to know, with nothing wrong. Not shown under -q.
void message_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

void message_set_quiet(bool quiet);

// Replaces the progress line, cut to the width of stderr, which must be a terminal. Any other
// message clears it first.
void message_progress(const char *format, ...) __attribute__((format(printf, 1, 2)));
void message_clear_progress(void);
