#include "cli/options.h"

#include <getopt.h>
#include <limits.h>
#include <string.h>

#include "cli/option_checks.h"
#include "cli/values.h"
#include "cli/window_option.h"
#include "counters/built_in.h"
#include "recording/player.h"
#include "tables/intern.h"
#include "util/message.h"

enum {
    DEFAULT_TOP = 20,
    FIRST_LONG_CODE = UCHAR_MAX + 1, // getopt's code for an option with no letter is this + index
};

// The option table in getopt's terms.
struct syntax {
    ARRAY(char) letters;
    ARRAY(struct option) names;
};

static int code_of(const struct option_spec *spec)
{
    return spec->letter ? spec->letter : FIRST_LONG_CODE + (int)(spec - option_table);
}

static const struct option_spec *spec_of(int code)
{
    for (size_t i = 0; i < option_count; i++) {
        if (code_of(&option_table[i]) == code)
            return &option_table[i];
    }
    return NULL;
}

// These were short for --branches before there was a --branch-sim, and scripts may have them.
static void keep_abbreviations(struct syntax *syntax)
{
    static const char *const kept[] = {"br", "bra", "bran", "branc", "branch"};
    const struct option_spec *spec = option_table;

    while (!spec->name || strcmp(spec->name, "branches") != 0)
        spec++;
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        ARRAY_PUSH(syntax->names, (struct option){kept[i], no_argument, NULL, code_of(spec)});
}

static struct syntax make_syntax(void)
{
    struct syntax syntax = {0};

    ARRAY_PUSH(syntax.letters, '+'); // options end at the program's name
    ARRAY_PUSH(syntax.letters, ':');
    for (const struct option_spec *spec = option_table; spec < option_table + option_count;
         spec++) {
        if (spec->letter)
            ARRAY_PUSH(syntax.letters, spec->letter);
        if (spec->letter && spec->value)
            ARRAY_PUSH(syntax.letters, ':');
        if (spec->name)
            ARRAY_PUSH(syntax.names, (struct option){spec->name,
                                                     spec->implied ? optional_argument
                                                     : spec->value ? required_argument
                                                                   : no_argument,
                                                     NULL, code_of(spec)});
    }
    ARRAY_PUSH(syntax.letters, '\0');
    keep_abbreviations(&syntax);
    ARRAY_PUSH(syntax.names, (struct option){0});
    return syntax;
}

static bool find_choice(struct option_use *use)
{
    const char *const *choices = use->spec->choices;

    for (use->choice = 0; choices[use->choice]; use->choice++) {
        if (strcmp(choices[use->choice], use->value) == 0)
            return true;
    }

    char *list = describe_choices(choices);
    message_error("%s takes %s, not '%s'", OPTION_NAME(use->spec), list, use->value);
    free(list);
    return false;
}

static bool apply(struct options *options, const struct option_spec *spec, const char *value)
{
    struct option_use use = {.spec = spec, .value = value};

    if (spec->choices && !find_choice(&use))
        return false;
    if (spec->apply)
        return spec->apply(options, &use);
    *(bool *)((char *)options + spec->flag) = true;
    return true;
}

// Two spellings of one value, such as 1k and 1000, leave the options as they were.
static bool apply_again(struct options *options, const struct option_spec *spec, const char *first,
                        const char *value)
{
    unsigned char before[sizeof *options];

    if (strcmp(first, value) == 0)
        return true;
    memcpy(before, options, sizeof before);
    if (!apply(options, spec, value))
        return false;
    if (memcmp(before, (const unsigned char *)options, sizeof before) == 0)
        return true;
    message_error("%s can be given only once, not as both '%s' and '%s'", OPTION_NAME(spec), first,
                  value);
    return false;
}

// `firsts` has the first value of each option that takes only one, by its index in the table.
static bool obey(struct options *options, const struct option_spec *spec, const char *value,
                 const char **firsts)
{
    const char **first = &firsts[spec - option_table];

    value = value ? value : spec->implied;
    if (*first)
        return apply_again(options, spec, *first, value);
    if (!spec->accumulates)
        *first = value;
    return apply(options, spec, value);
}

// `code` is what getopt made of `word`.
static void complain(int code, const char *word)
{
    const struct option_spec *spec = spec_of(optopt);

    if (spec && code == ':')
        message_error("%s needs a value: %s", OPTION_NAME(spec), spec->value);
    else if (spec)
        message_error("--%s takes no value", spec->name);
    else if (word[1] != '-' && word[2])
        message_error("unknown option '-%c' in '%s'; try 'xtrace --help'", optopt, word);
    else
        message_error("unknown option '%s'; try 'xtrace --help'", word);
}

static bool read_options(struct options *options, int argc, char **argv, spec_list *given)
{
    struct syntax syntax = make_syntax();
    const char **firsts = xcalloc(option_count, sizeof *firsts);
    bool good = true;

    while (good && options->mode != MODE_HELP && options->mode != MODE_VERSION) {
        const char *word = argv[optind];
        int code = getopt_long(argc, argv, syntax.letters.items, syntax.names.items, NULL);

        // Among saved reports' names, unlike a program's arguments, an option is still ours.
        if (code == -1 && word && strcmp(word, "--") != 0 &&
            (options->mode == MODE_MERGE || options->mode == MODE_DIFF)) {
            ARRAY_PUSH(options->operands, argv[optind++]);
            continue;
        }
        if (code == -1)
            break;

        const struct option_spec *spec = spec_of(code);
        if (spec)
            ARRAY_PUSH(*given, spec);
        else
            complain(code, word);
        good = spec && obey(options, spec, optarg, firsts);
    }
    while (optind < argc)
        ARRAY_PUSH(options->operands, argv[optind++]);
    free(firsts);
    ARRAY_FINISH(syntax.letters);
    ARRAY_FINISH(syntax.names);
    return good;
}

static bool names_recording(const char *path)
{
    const char *ending = strrchr(path, '.');

    return (ending && strcmp(ending, ".xtr") == 0) || is_recording(path);
}

static void settle_mode(struct options *options)
{
    const char *const *paths = options->operands.items;

    if (options->mode == MODE_DIFF &&
        (options->all || (options->operands.count == 2 &&
                          (names_recording(paths[0]) || names_recording(paths[1])))))
        options->mode = MODE_DIFF_RECORDINGS;
}

static void settle_calls(struct options *options)
{
    bool counts = options->mode != MODE_MERGE && options->mode != MODE_DIFF;

    if (options->format == FORMAT_FOLDED || options->format == FORMAT_PPROF) {
        options->calls = true;
        options->reports_named |= counts;
    }
    // A page shows all that is cheap to have, unless the options say what it is to show.
    if (options->format == FORMAT_HTML && counts && !options_name_breakdown(options)) {
        options->by[BY_FUNCTION] = true;
        options->by[BY_LINE] = true;
    }
    options->calls |= options->format == FORMAT_HTML && counts && !options->reports_named;
}

// Lists each counter once, in the order of reports.
static void settle_counters(struct options *options)
{
    counter_list named = options->counters;

    if (!options->reports_named && !options->traces.count &&
        options->mode != MODE_DIFF_RECORDINGS) {
        ARRAY_PUSH(named, &regcount_counter);
        ARRAY_PUSH(named, &jumpmix_counter);
        ARRAY_PUSH(named, &memaccess_counter);
    }
    options->counters = (counter_list){0};
    for (const struct xtrace_counter *const *counter = built_in_counters; *counter; counter++) {
        if (counter_list_has(&named, *counter))
            ARRAY_PUSH(options->counters, *counter);
    }
    ARRAY_FOR_EACH(plugin, options->plugins)
        ARRAY_PUSH(options->counters, *plugin);
    ARRAY_FINISH(named);
}

// Puts the filters in a fixed order, so that two runs' lists can be compared.
static void settle_filters(struct options *options)
{
    const struct selection *selection = &options->selection;

    if (selection->marks)
        ARRAY_PUSH(options->filters,
                   intern_printf("--marks=%x,%x", selection->start_tag, selection->stop_tag));
    if (selection->requests)
        ARRAY_PUSH(options->filters,
                   intern_printf("--marks=%s", request_modes[selection->requests]));
    if (selection->skip)
        ARRAY_PUSH(options->filters, intern_printf("--skip=%lu", selection->skip));
    if (selection->limit)
        ARRAY_PUSH(options->filters, intern_printf("--limit=%lu", selection->limit));
    if (selection->windows.count)
        ARRAY_PUSH(options->filters, windows_describe(&selection->windows));
    if (options->rep_each)
        ARRAY_PUSH(options->filters, REP_EACH_FILTER);
    if (options->models.caches) {
        char *shapes = cache_shapes_describe(options->models.shapes);

        if (strcmp(shapes, DEFAULT_CACHE_SHAPES) != 0)
            ARRAY_PUSH(options->filters, intern_printf(CACHE_SHAPES_FILTER "%s", shapes));
        free(shapes);
    }
    if (selection->inlined)
        ARRAY_PUSH(options->filters, "--inlined");
    if (options->no_follow)
        ARRAY_PUSH(options->filters, "--no-follow");
    string_list_sort(&options->filters);
}

bool options_parse(struct options *options, struct plugin_registry *registry, int argc, char **argv)
{
    spec_list given = {0};

    *options = (struct options){.registry = registry, .top = DEFAULT_TOP};
    bool good = read_options(options, argc, argv, &given);
    settle_mode(options);
    settle_calls(options);
    good = good && options_go_together(options, &given);
    ARRAY_FINISH(given);
    if (options->verify)
        options->engine = ENGINE_STEP;
    if (options->repeatable && !options->isa)
        options->isa = ISA_V3;
    settle_counters(options);
    settle_filters(options);
    return good;
}

void options_finish(struct options *options)
{
    ARRAY_FINISH(options->counters);
    ARRAY_FINISH(options->plugins);
    ARRAY_FINISH(options->operands);
    ARRAY_FINISH(options->traces);
    ARRAY_FINISH(options->gates);
    ARRAY_FINISH(options->filters);
    ARRAY_FINISH(options->environment);
    ARRAY_FINISH(options->selection.functions);
    ARRAY_FINISH(options->selection.windows);
    code_filter_finish(&options->filter);
}

bool options_want_report(const struct options *options)
{
    return !options->traces.count || options->reports_named || options->output ||
           options->format != FORMAT_TEXT || options_name_breakdown(options);
}
