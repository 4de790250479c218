#include "cli/help.h"

#include <string.h>

#include "cli/option_table.h"
#include "cli/values.h"

enum { HELP_COLUMN = 24, HELP_WIDTH = 80 - HELP_COLUMN };

static void write_wrapped(FILE *out, const char *text)
{
    while (strlen(text) > HELP_WIDTH) {
        const char *space = memrchr(text, ' ', HELP_WIDTH + 1);

        fprintf(out, "%*s%.*s\n", HELP_COLUMN, "", (int)(space - text), text);
        text = space + 1;
    }
    fprintf(out, "%*s%s\n", HELP_COLUMN, "", text);
}

static void write_option_help(FILE *out, const struct option_spec *spec)
{
    int width = fprintf(out, "  ");

    if (spec->letter)
        width += fprintf(out, "-%c%s", spec->letter, spec->name ? ", " : "");
    if (spec->name)
        width += fprintf(out, "--%s", spec->name);
    if (spec->value)
        width += fprintf(out, spec->implied ? "[=%s]" : "=%s", spec->value);
    if (width >= HELP_COLUMN) {
        fputc('\n', out);
        width = 0;
    }
    for (const char *line = spec->help, *end; line; line = *end ? end + 1 : NULL, width = 0) {
        end = strchrnul(line, '\n');
        fprintf(out, "%*s%.*s\n", HELP_COLUMN - width, "", (int)(end - line), line);
    }
    if (spec->choices) {
        char *list = describe_choices(spec->choices);
        char *sentence = xasprintf("%s is %s", spec->value, list);

        write_wrapped(out, sentence);
        free(sentence);
        free(list);
    }
}

void help_write(FILE *out)
{
    fputs("Usage: xtrace [OPTION...] [--] PROGRAM [ARGUMENT...]\n"
          "       xtrace [OPTION...] -p PID\n"
          "       xtrace [OPTION...] --replay FILE.xtr\n"
          "       xtrace [OPTION...] --merge FILE.json...\n"
          "       xtrace [OPTION...] --diff OLD.json NEW.json\n"
          "       xtrace [OPTION...] --diff OLD.xtr NEW.xtr\n"
          "       xtrace [OPTION...] --diff --all A.xtr B.xtr...\n"
          "\n"
          "Count exactly what an x86-64 Linux program does, and report it on stderr.\n",
          out);
    for (size_t i = 0; i < option_count; i++) {
        if (option_table[i].heading)
            fprintf(out, "\n%s:\n", option_table[i].heading);
        else
            write_option_help(out, &option_table[i]);
    }
    fputs("\nThe exit status is the program's; 125 if xtrace fails, 126 if the program\n"
          "cannot be run, 127 if it is not found. See xtrace(1) for the counting rules.\n",
          out);
}
