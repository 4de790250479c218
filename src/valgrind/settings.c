#include "valgrind/settings.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tables/intern.h"
#include "util/file.h"
#include "util/message.h"
#include "valgrind/setting_table.h"

#define BLANKS " \t\r\n"

static void add_words(string_list *words, const char *text)
{
    while (text && *(text += strspn(text, BLANKS))) {
        int length = (int)strcspn(text, BLANKS);

        ARRAY_PUSH(*words, intern_printf("%.*s", length, text));
        text += length;
    }
}

// Like Valgrind, it trusts no file that another user could have written.
static void add_file(string_list *words, const char *path)
{
    struct stat status;
    char *line = NULL;
    size_t size;

    if (stat(path, &status))
        return;
    if (!S_ISREG(status.st_mode) || status.st_uid != geteuid() || status.st_mode & S_IWOTH) {
        message_warning("%s is ignored: it is no regular file, not yours, or writable by all",
                        path);
        return;
    }

    FILE *file = fopen(path, "re");
    while (file && getline(&line, &size, file) > 0)
        add_words(words, line);
    if (file)
        fclose(file);
    free(line);
}

static void add_defaults(string_list *words)
{
    const char *home = getenv("HOME");
    const char *own = home ? intern_printf("%s/.valgrindrc", home) : NULL;

    if (own)
        add_file(words, own);
    add_words(words, getenv("VALGRIND_OPTS"));
    if (!own || !is_same_file(own, ".valgrindrc"))
        add_file(words, "./.valgrindrc");
}

// Reads a number and the character that must follow it.
static bool take_number(const char **text, char after, uint64_t *number)
{
    char *end;

    if (!isdigit((unsigned char)**text))
        return false;
    errno = 0;
    *number = strtoull(*text, &end, 10);
    *text = end + 1;
    return !errno && *end == after;
}

static const char *set_cache(struct model_settings *models, struct cache_shape *shape,
                             const char *value)
{
    uint64_t size, ways, line;

    if (!take_number(&value, ',', &size) || !take_number(&value, ',', &ways) ||
        !take_number(&value, '\0', &line))
        return "it takes a size, the ways and a line's size, such as 32768,8,64";
    if ((size | ways | line) > UINT32_MAX)
        return "the cache is too large";
    *shape = (struct cache_shape){size, ways, line};
    return cache_shape_fault(shape - models->shapes, *shape);
}

static const char *set_isa(struct settings *settings, const char *value)
{
    for (settings->isa = ISA_V1; isa_level_names[settings->isa]; settings->isa++) {
        if (strcmp(value, isa_level_names[settings->isa]) == 0)
            return NULL;
    }
    return "it takes x86-64, x86-64-v2, x86-64-v3 or x86-64-v4";
}

// Returns what is wrong with the value, or NULL.
static const char *set(struct settings *settings, const struct setting_spec *spec,
                       const char *value)
{
    void *field = (char *)settings + spec->field;

    switch (spec->type) {
    case SETTING_BOOL:
        *(bool *)field = strcmp(value, "yes") == 0;
        return *(bool *)field || strcmp(value, "no") == 0 ? NULL : "it takes yes or no";
    case SETTING_NUMBER:
        return take_number(&value, '\0', field) ? NULL : "it takes a number";
    case SETTING_CACHE:
        return set_cache(&settings->models, field, value);
    case SETTING_ENGINE:
        settings->engine = strcmp(value, "step") == 0 ? ENGINE_STEP : ENGINE_CACHE;
        return settings->engine == ENGINE_STEP || strcmp(value, "cache") == 0
                   ? NULL
                   : "it takes step or cache";
    case SETTING_ISA:
        return set_isa(settings, value);
    case SETTING_LIST:
        ARRAY_PUSH(*(string_list *)field, value);
        break;
    case SETTING_TEXT:
        *(const char **)field = value;
        break;
    }
    return *value ? NULL : "it needs a value";
}

// Returns why the option cannot be obeyed, or NULL.
static const char *obey_valued(struct settings *settings, const char *name, const char *value)
{
    const struct setting_spec *spec = setting_find(name, settings->tool);
    const char *harmless = setting_harmless_value(name);

    if (spec) {
        // Of two options that contradict each other, the later holds.
        settings->collect_atstart &= strcmp(name, "toggle-collect") != 0;
        settings->models.caches |= spec->type == SETTING_CACHE && settings->tool == CALLGRIND;
        settings->log_file = strcmp(name, "log-fd") == 0 ? NULL : settings->log_file;
        return set(settings, spec, value);
    }
    if (harmless)
        return *harmless && strcmp(value, harmless) == 0 ? NULL
                                                         : "xtrace-valgrind cannot give its effect";
    if (setting_find(name, CALLGRIND | CACHEGRIND))
        return "it is an option of the other tool";
    return setting_has_no_effect(name) || strcmp(name, "tool") == 0 ? NULL
                                                                    : "unknown option; try --help";
}

static bool is_either(const char *word, const char *one, const char *other)
{
    return strcmp(word, one) == 0 || strcmp(word, other) == 0;
}

static const char *tool_name(enum tool tool)
{
    return tool == CALLGRIND ? "callgrind" : "cachegrind";
}

// --TOOL:NAME=VALUE is an option for that tool alone.
static const char *obey(struct settings *settings, const char *word)
{
    const char *equals = strchr(word, '='), *colon = strchr(word, ':');

    if (is_either(word, "-q", "--quiet") || is_either(word, "-v", "--verbose") ||
        is_either(word, "-s", "-d"))
        return NULL;
    if (strncmp(word, "--", 2) != 0 || !equals)
        return "unknown option, or one that needs =VALUE; try --help";
    word += 2;
    if (colon && colon < equals) {
        if (strcmp(intern_printf("%.*s", (int)(colon - word), word), tool_name(settings->tool)) !=
            0)
            return NULL;
        word = colon + 1;
    }
    return obey_valued(settings, intern_printf("%.*s", (int)(equals - word), word), equals + 1);
}

// The options that say how to read the others. Returns the tool's name.
static const char *survey(struct settings *settings, const string_list *words)
{
    const char *tool = "memcheck";

    ARRAY_FOR_EACH(word, *words) {
        if (strncmp(*word, "--tool=", strlen("--tool=")) == 0)
            tool = *word + strlen("--tool=");
        else if (is_either(*word, "-h", "--help") ||
                 is_either(*word, "--help-debug", "--help-dyn-options"))
            settings->action = DO_HELP;
        else if (strcmp(*word, "--version") == 0)
            settings->action = DO_VERSION;
        settings->verbosity +=
            is_either(*word, "-v", "--verbose") - is_either(*word, "-q", "--quiet");
    }
    return tool;
}

static bool read_words(struct settings *settings, const string_list *words)
{
    const char *tool = survey(settings, words);

    if (settings->action != DO_RUN)
        return true;
    if (!is_either(tool, "callgrind", "cachegrind")) {
        message_error("the tool %s is not available; give --tool=callgrind or --tool=cachegrind",
                      tool);
        return false;
    }
    settings->tool = strcmp(tool, "callgrind") == 0 ? CALLGRIND : CACHEGRIND;
    settings->models.convention =
        settings->tool == CALLGRIND ? CONVENTION_CALLGRIND : CONVENTION_CACHEGRIND;
    settings->out_file = intern_printf("%s.out.%%p", tool);
    ARRAY_FOR_EACH(word, *words) {
        const char *complaint = obey(settings, *word);

        if (complaint) {
            message_error("%s: %s", *word, complaint);
            return false;
        }
    }
    if (!settings->command.count)
        message_error("no program specified; try --help");
    return settings->command.count;
}

bool settings_parse(struct settings *settings, int argc, char **argv)
{
    string_list words = {0};
    int next = 1;

    *settings = (struct settings){
        .verbosity = 1,
        .log_fd = STDERR_FILENO,

        .instr_atstart = true,
        .collect_atstart = true,
        .skip_plt = true,
        .separate_recs = 2,
        .dump_line = true,
        .compress_strings = true,
        .compress_pos = true,
    };
    free(cache_shapes_parse(settings->models.shapes, DEFAULT_CACHE_SHAPES));
    add_defaults(&words);
    while (next < argc && argv[next][0] == '-' && strcmp(argv[next], "--") != 0)
        ARRAY_PUSH(words, argv[next++]);
    next += next < argc && strcmp(argv[next], "--") == 0;
    while (next < argc)
        ARRAY_PUSH(settings->command, argv[next++]);

    bool good = read_words(settings, &words);
    // A line of costs needs some position.
    settings->dump_line |= !settings->dump_instr;
    ARRAY_FINISH(words);
    return good;
}

void settings_finish(struct settings *settings)
{
    ARRAY_FINISH(settings->command);
    ARRAY_FINISH(settings->toggle_collect);
    ARRAY_FINISH(settings->dump_before);
    ARRAY_FINISH(settings->dump_after);
    ARRAY_FINISH(settings->zero_before);
    ARRAY_FINISH(settings->fn_skip);
}
