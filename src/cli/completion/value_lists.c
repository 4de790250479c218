#include <string.h>

#include "cli/completion/completion.h"
#include "traces/trace_format.h"

static bool value_begins(const struct option_spec *spec, const char *word)
{
    return strncmp(spec->value, word, strlen(word)) == 0;
}

enum value_kind value_kind_of(const struct option_spec *spec)
{
    if (!spec->value)
        return VALUE_NONE;
    if (spec->choices || value_begins(spec, "KIND"))
        return VALUE_WORD;
    if (value_begins(spec, "FILE"))
        return VALUE_FILE;
    return value_begins(spec, "PID") ? VALUE_PID : VALUE_OTHER;
}

void write_words(const struct option_spec *spec)
{
    for (size_t i = 0; spec->choices ? !!spec->choices[i] : !!trace_formats[i]; i++)
        printf("%s%s", i ? " " : "", spec->choices ? spec->choices[i] : trace_formats[i]->name);
}

void write_file_modes(const char *separator)
{
    const char *before = "";

    for (const struct option_spec *spec = option_table; spec < option_table + option_count;
         spec++) {
        if (spec->mode != MODE_RUN && spec->mode != MODE_ATTACH && spec->mode < MODE_HELP) {
            printf("%s--%s", before, spec->name);
            before = separator;
        }
    }
}
