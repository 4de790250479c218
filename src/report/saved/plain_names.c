#include "report/saved/plain_names.h"

#include <stdlib.h>
#include <string.h>

#include "tables/intern.h"
#include "util/alloc.h"

// Go has dots in ordinary names, so only what compilers are known to add will do.
#define CLONE_WORD \
    "(constprop|isra|part|cold|lto_priv|clone|llvm|specialized|localalias|__uniq|argprom|argelim)"
#define CLONE "(\\." CLONE_WORD "(\\.[0-9]+)*)+$| \\[clone [^]]*\\]"
#define RUST_HASH "(::h|17h)[0-9a-f]{16}|\\[[0-9a-f]{12,16}\\]"
#define NAMESAKE " \\[[0-9]+ of [0-9]+\\]$"
#define MODULE_VERSION "-[0-9a-f]{8,}|[-_.][rv]?[0-9]+|[0-9]+\\.[0-9]+"

static void compile(regex_t *regex, const char *pattern)
{
    if (regcomp(regex, pattern, REG_EXTENDED))
        must_have(NULL);
}

void plain_names_init(struct plain_names *names)
{
    compile(&names->function, CLONE "|" RUST_HASH "|" NAMESAKE);
    compile(&names->numbered_copy, "^[[:alnum:]_]+(\\.[0-9]+)$");
    compile(&names->module, "(" MODULE_VERSION ")*(\\.so(\\.[0-9]+)*)?$");
}

void plain_names_finish(struct plain_names *names)
{
    regfree(&names->function);
    regfree(&names->numbered_copy);
    regfree(&names->module);
}

// Takes out what a group of the pattern matches, until nothing does. Some text is always left.
static void remove_all(char *text, const regex_t *regex, size_t group)
{
    regmatch_t found[2];

    while (!regexec(regex, text, group + 1, found, 0) && found[group].rm_so > 0 &&
           found[group].rm_so < found[group].rm_eo) {
        const char *rest = text + found[group].rm_eo;

        memmove(text + found[group].rm_so, rest, strlen(rest) + 1);
    }
}

static const char *keep(char *text)
{
    const char *kept = intern(text);

    free(text);
    return kept;
}

const char *plain_function_name(const struct plain_names *names, const char *function)
{
    char *name = xstrdup(function);

    remove_all(name, &names->function, 0);
    remove_all(name, &names->numbered_copy, 1);
    return keep(name);
}

const char *plain_module_name(const struct plain_names *names, const char *path)
{
    char *name = xstrdup(basename(path));

    remove_all(name, &names->module, 0);
    return keep(name);
}
