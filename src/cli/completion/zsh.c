#include <string.h>

#include "cli/completion/completion.h"

// The first line of the text, for a specification of _arguments within single quotes.
static void write_quoted(const char *text)
{
    for (; *text && *text != '\n'; text++) {
        if (*text == '\'')
            fputs("'\\'", stdout);
        else if (strchr("[]:\\", *text))
            putchar('\\');
        putchar(*text);
    }
}

// `name` has its dashes, and `attachment` says how a value is joined to it.
static void write_specification(const struct option_spec *spec, const char *name,
                                const char *attachment)
{
    enum value_kind kind = value_kind_of(spec);

    printf("    '*%s%s[", name, kind == VALUE_NONE ? "" : attachment);
    write_quoted(spec->help);
    putchar(']');
    if (kind != VALUE_NONE) {
        fputs(spec->implied ? "::" : ":", stdout);
        write_quoted(spec->value);
        printf(":%s", kind == VALUE_FILE ? "_files" : kind == VALUE_PID ? "_pids" : "");
    }
    if (kind == VALUE_WORD) {
        putchar('(');
        write_words(spec);
        putchar(')');
    }
    fputs("' \\\n", stdout);
}

void write_zsh(void)
{
    fputs("#compdef xtrace\n\n"
          "local -a operands=('(-):program:_command_names -e' '*::argument:_normal')\n"
          "((words[(I)(",
          stdout);
    write_file_modes("|");
    fputs(")])) && operands=('*:file:_files')\n\n"
          "_arguments -s -S \\\n",
          stdout);
    for (const struct option_spec *spec = option_table; spec < option_table + option_count;
         spec++) {
        if (spec->letter)
            write_specification(spec, OPTION_NAME(spec), "+");
        if (spec->name) {
            char *name = xasprintf("--%s", spec->name);

            write_specification(spec, name, spec->implied ? "=-" : "=");
            free(name);
        }
    }
    fputs("    $operands\n", stdout);
}
