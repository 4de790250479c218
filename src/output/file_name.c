#include "output/file_name.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/message.h"

// `at` is at the q of %q{VAR}. Returns where the closing brace is, or NULL.
static const char *expand_variable(FILE *out, const char *pattern, const char *at)
{
    const char *end = at[1] == '{' ? strchr(at, '}') : NULL;

    if (!end) {
        message_error("in the file name '%s', %%q needs a variable in braces: %%q{VAR}", pattern);
        return NULL;
    }

    char *variable = must_have(strndup(at + 2, end - at - 2));
    const char *value = getenv(variable);
    if (value)
        fputs(value, out);
    else
        message_error("the file name '%s' needs %s, which is not set", pattern, variable);
    free(variable);
    return value ? end : NULL;
}

static bool expand(FILE *out, const char *pattern, const struct file_name_values *values)
{
    for (const char *at = pattern; *at; at++) {
        if (*at != '%' || *++at == '%') {
            fputc(*at, out);
        } else if (*at == 'p') {
            fprintf(out, "%d", values->pid);
        } else if (*at == 't') {
            fprintf(out, "%u", values->thread);
        } else if (*at == 'w') {
            if (!values->has_window) {
                message_error("in the file name '%s', %%w is only for traces, with --window or "
                              "--simpoints; a report has --by=window",
                              pattern);
                return false;
            }
            fprintf(out, "%u", values->window);
        } else if (*at == 'q') {
            at = expand_variable(out, pattern, at);
            if (!at)
                return false;
        } else {
            message_error(
                "unknown pattern '%%%.1s' in the file name '%s'; use %%p, %%t, %%w, %%q{VAR} "
                "or %%%%",
                at, pattern);
            return false;
        }
    }
    if (values->append_pid)
        fprintf(out, ".%d", values->pid);
    return true;
}

char *file_name_expand(const char *pattern, const struct file_name_values *values)
{
    char *name = NULL;
    size_t size;
    FILE *out = must_have(open_memstream(&name, &size));
    bool expanded = expand(out, pattern, values);

    fclose(out);
    if (expanded)
        return must_have(name);
    free(name);
    return NULL;
}

bool file_name_has_window(const char *pattern)
{
    for (const char *at = pattern; at && (at = strchr(at, '%')) && at[1]; at += 2) {
        if (at[1] == 'w')
            return true;
    }
    return false;
}
