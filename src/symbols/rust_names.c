#include "symbols/rust_names.h"

#include <ctype.h>
#include <string.h>

#include "util/alloc.h"

static bool begins(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

bool rust_is_v0(const char *symbol)
{
    return begins(symbol, "_R");
}

// A path is nested (N and a letter) and given arguments (I) around its root, which here is Y.
static bool is_defined_in_trait(const char *symbol)
{
    const char *at = symbol + strlen("_R");

    while (*at == 'I' || (*at == 'N' && at[1]))
        at += *at == 'N' ? 2 : 1;
    return *at == 'Y';
}

// The bracket that closes the one at `open`, or the end of the text.
static char *closing_bracket(const char *open)
{
    const char *at = open;

    for (int depth = 0; *at; at++) {
        depth += *at == '<';
        if (*at == '>' && at[-1] != '-' && --depth == 0)
            break;
    }
    return (char *)at;
}

static void cut(char *start, const char *end)
{
    memmove(start, end, strlen(end) + 1);
}

// Cuts each list in brackets that follows a name, or only those that `is_wanted` accepts.
static void remove_lists(char *text, bool (*is_wanted)(const char *open, const char *close))
{
    for (char *at = text + (*text != '\0'); *at;) {
        bool is_list = *at == '<' && !strchr("< &(", at[-1]);
        char *close = is_list ? closing_bracket(at) : NULL;

        if (!close || !*close || (is_wanted && !is_wanted(at, close))) {
            at++;
            continue;
        }
        if (at - text > 2 && begins(at - 2, "::"))
            at -= 2;
        cut(at, close + 1);
    }
}

static void unwrap_type(char *name, const char *symbol)
{
    char *close = name[0] == '<' ? closing_bracket(name) : NULL;

    if (!close || !*close)
        return;

    char *as = memmem(name, close - name, " as ", strlen(" as "));
    if (!as || is_defined_in_trait(symbol)) {
        cut(close, close + 1);
        cut(name, as ? as + strlen(" as ") : name + 1);
    }
}

char *rust_plain_name(const char *name, const char *symbol)
{

    static const char numbered[] = "{closure#", plain[] = "{{closure}}";
    char *text = xstrdup(name), *end;

    remove_lists(text, NULL);
    unwrap_type(text, symbol);
    for (char *at = text; (at = strstr(at, numbered)) && (end = strchr(at, '}')); at++) {
        if (end + 1 >= at + strlen(plain))
            cut(mempcpy(at, plain, strlen(plain)), end + 1);
    }
    return text;
}

// Actual types are lower case or have a path, and parameters begin with a capital.
static bool holds_parameters(const char *open, const char *close)
{
    for (const char *at = open + 1; at < close; at++) {
        if (strchr("<, ", at[-1]) ? *at != ' ' && !isupper((unsigned char)*at) && *at != '_'
                                  : *at != ',' && !isalnum((unsigned char)*at))
            return false;
    }
    return true;
}

char *rust_plain_glob(const char *glob)
{
    char *text = xstrdup(glob);

    remove_lists(text, holds_parameters);
    return text;
}
