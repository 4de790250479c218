#include "cli/option_checks.h"

#include "tables/intern.h"
#include "util/message.h"

static bool suits_mode(const struct options *options, const struct option_spec *spec)
{
    bool runs = options->mode == MODE_RUN || options->mode == MODE_ATTACH;
    bool replays = options->mode == MODE_REPLAY || options->mode == MODE_DIFF_RECORDINGS;
    bool needs_run = spec->needs == NEEDS_RUN || spec->needs == NEEDS_LAUNCH ||
                     (spec->needs == NEEDS_PATH && !replays);

    if (spec->needs == NEEDS_DIFF && options->mode != MODE_DIFF)
        message_error("%s works only with --diff%s", OPTION_NAME(spec),
                      replays ? " of JSON reports" : "");
    else if (needs_run && !runs)
        message_error("%s is for a program that runs, not for %s", OPTION_NAME(spec),
                      replays ? "a recording" : "saved reports");
    else if (spec->needs == NEEDS_LAUNCH && options->mode == MODE_ATTACH)
        message_error("%s is for a program that xtrace starts, not for -p", OPTION_NAME(spec));
    else
        return true;
    return false;
}

static bool check_operands(const struct options *options)
{
    if (options->mode == MODE_RUN && !options->operands.count)
        message_error("no program to run; try 'xtrace --help'");
    else if (options->mode == MODE_ATTACH && options->operands.count)
        message_error("give either -p or a program to run, not both");
    else if (options->mode == MODE_REPLAY && options->operands.count)
        message_error("--replay takes one recording, and runs no program");
    else if (options->mode == MODE_MERGE && !options->operands.count)
        message_error("--merge needs the JSON reports to sum");
    else if (options->all && options->mode != MODE_DIFF_RECORDINGS)
        message_error("--all works only with --diff");
    else if (options->all && options->operands.count < 2)
        message_error("--diff --all needs two recordings or more");
    else if (options->mode == MODE_DIFF && options->operands.count != 2)
        message_error("--diff needs two JSON reports or two recordings, the old and the new");
    else
        return true;
    return false;
}

static bool check_windows(const struct options *options)
{
    const struct selection *selection = &options->selection;
    bool counts = options->mode != MODE_MERGE && options->mode != MODE_DIFF;

    if (selection->kill_at_limit && !selection->limit && !selection->windows.count)
        message_error("--at-limit needs --limit, --window or --simpoints");
    else if (selection->windows.count && (selection->skip || selection->limit))
        message_error("%s cannot be used with --skip or --limit",
                      selection->first_thread_only ? "--simpoints" : "--window");
    else if (counts && options->by[BY_WINDOW] && !selection->windows.count)
        message_error("--by=window needs --window or --simpoints");
    else
        return true;
    return false;
}

static bool check_recordings_diff(const struct options *options)
{
    if (options->reports_named || options->traces.count || options_name_breakdown(options))
        message_error("--diff of recordings makes no report or trace; --replay does");
    else if (options->all && options->filter.opcodes.globs.count)
        message_error(
            "--all realigns the runs by their branches, so it cannot be used with --only-opcode");
    else if (options->format > FORMAT_JSON)
        message_error("--diff of recordings writes text or json");
    else
        return true;
    return false;
}

// What the format has no room for, or NULL.
static const char *misfit_of(const struct options *options)
{
    bool only_stacks = options->format == FORMAT_FOLDED || options->format == FORMAT_PPROF;

    for (int key = 0; key < BY_KEY_COUNT; key++) {
        if (options->by[key] && (only_stacks || options->format == FORMAT_PIN ||
                                 (options->format == FORMAT_CALLGRIND && key >= BY_THREAD)))
            return intern_printf("--by=%s", by_key_names[key]);
    }
    if (options->format == FORMAT_PIN && options->calls)
        return "--calls";
    if (options->format == FORMAT_CALLGRIND && options->selection.inlined)
        return "--inlined";
    if (options->format == FORMAT_FOLDED && (options->counters.count || options->plugins.count))
        return "any report but --calls";
    return NULL;
}

static bool check_format(const struct options *options)
{
    const char *misfit = misfit_of(options);

    if (options->mode == MODE_DIFF_RECORDINGS)
        return check_recordings_diff(options);
    if (options->mode == MODE_DIFF && options->format >= FORMAT_PIN &&
        options->format != FORMAT_HTML)
        message_error("--diff writes text, json, csv or html");
    else if (options->mode == MODE_MERGE && options->format == FORMAT_CALLGRIND)
        message_error("--format=callgrind needs a run: saved reports have no costs by instruction");
    else if (misfit && options->format == FORMAT_PIN)
        message_error("Pin's files have no room for %s; use --format=text, json or csv", misfit);
    else if (misfit)
        message_error("--format=%s has no room for %s; use text, json or csv",
                      format_names[options->format], misfit);
    else
        return true;
    return false;
}

// Plugins may ask for stacks, and a recording keeps the inlined functions for its replays.
static bool check_inlined(const struct options *options)
{
    if (!options->selection.inlined || options->calls || options->by[BY_FUNCTION] ||
        options->selection.functions.count || options->plugins.count || options->traces.count ||
        options->mode == MODE_DIFF_RECORDINGS)
        return true;
    message_error("--inlined needs --by=function, --calls or --only-function");
    return false;
}

static bool check_engine(const struct options *options)
{
    if (!options->verify || options->engine != ENGINE_CACHE)
        return true;
    message_error("--verify single-steps, so it cannot be used with --engine=cache");
    return false;
}

static bool check_repeatable(const struct options *options)
{
    if (!options->repeatable || !(options->aslr || options->no_follow))
        return true;
    message_error("--repeatable cannot be used with %s",
                  options->aslr ? "--aslr, which makes addresses random"
                                : "--no-follow, since it has to schedule every process");
    return false;
}

bool options_go_together(const struct options *options, const spec_list *given)
{
    if (options->mode == MODE_HELP || options->mode == MODE_VERSION)
        return true;
    ARRAY_FOR_EACH(spec, *given) {
        if (!suits_mode(options, *spec))
            return false;
    }
    return check_operands(options) && check_windows(options) && check_format(options) &&
           check_inlined(options) && check_engine(options) && check_repeatable(options);
}
