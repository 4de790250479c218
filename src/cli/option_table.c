#include "cli/option_table.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "cli/trace_option.h"
#include "cli/values.h"
#include "cli/window_option.h"
#include "counters/built_in.h"
#include "counters/plugins/load.h"
#include "counters/plugins/registry.h"
#include "tables/intern.h"
#include "tables/plugin_layout.h"
#include "util/message.h"

const char *option_name(char name[OPTION_NAME_SIZE], const struct option_spec *spec)
{

    if (spec->letter)
        snprintf(name, OPTION_NAME_SIZE, "-%c", spec->letter);
    else
        snprintf(name, OPTION_NAME_SIZE, "--%s", spec->name);
    return name;
}

static bool refuse(const struct option_use *use, const char *wanted)
{
    message_error("%s takes %s, not '%s'", OPTION_NAME(use->spec), wanted, use->value);
    return false;
}

static bool name_report(struct options *options, const struct option_use *use)
{
    options->reports_named = true;
    if (use->spec->counter)
        ARRAY_PUSH(options->counters, use->spec->counter);
    return true;
}

// Its arguments may change what it counts, so the report keeps them.
static bool add_plugin(struct options *options, const struct option_use *use)
{
    const char *arguments = strchr(use->value, ',');

    if (!*use->value || arguments == use->value)
        return refuse(use, "a shared object's file name");
    if (options->plugins.count == MOST_PLUGINS) {
        message_error("--plugin can be given %d times at most", MOST_PLUGINS);
        return false;
    }

    const struct xtrace_counter *counter = plugin_load(options->registry, use->value);
    if (!counter)
        return false;
    options->reports_named = true;
    ARRAY_PUSH(options->plugins, counter);
    if (arguments)
        ARRAY_PUSH(options->filters,
                   intern_printf("--plugin=%s%s", counter_plugin_name(counter), arguments));
    return true;
}

static bool name_calls(struct options *options, const struct option_use *use)
{
    options->calls = true;
    return name_report(options, use);
}

static bool name_cache_sim(struct options *options, const struct option_use *use)
{
    char *fault = cache_shapes_parse(options->models.shapes, use->value);

    if (fault) {
        message_error("--cache-sim: %s", fault);
        free(fault);
        return false;
    }
    if (options->models.caches) // another spelling of the same shapes is to change nothing
        return true;
    options->models.caches = true;
    return name_report(options, use);
}

static bool name_branch_sim(struct options *options, const struct option_use *use)
{
    options->models.branches = true;
    return name_report(options, use);
}

static bool add_key(struct options *options, const struct option_use *use)
{
    options->by[use->choice] = true;
    return true;
}

static void record_filter(struct options *options, const struct option_use *use)
{
    ARRAY_PUSH(options->filters, intern_printf("--%s=%s", use->spec->name, use->value));
}

static bool add_function(struct options *options, const struct option_use *use)
{
    ARRAY_PUSH(options->selection.functions, use->value);
    record_filter(options, use);
    return *use->value || refuse(use, "a function's name or a glob");
}

const char *const request_modes[REQUESTS_COUNT] = {
    [REQUESTS_ON] = "valgrind",
    [REQUESTS_OFF] = "valgrind-off",
    [REQUESTS_PAUSED] = "valgrind-paused",
};

static bool set_marks(struct options *options, const struct option_use *use)
{
    struct selection *selection = &options->selection;

    for (enum requests requests = REQUESTS_ON; requests < REQUESTS_COUNT; requests++) {
        if (strcmp(use->value, request_modes[requests]) == 0) {
            selection->requests = requests;
            return true;
        }
    }
    selection->marks = true;
    return (parse_tags(use->value, &selection->start_tag, &selection->stop_tag) &&
            selection->start_tag != selection->stop_tag) ||
           refuse(use, "two different 32-bit tags in hex, such as 111,222, or valgrind, "
                       "valgrind-off or valgrind-paused");
}

static bool set_skip(struct options *options, const struct option_use *use)
{
    return parse_count(use->value, &options->selection.skip) ||
           refuse(use, "a number of instructions, such as 500 or 2G");
}

static bool set_limit(struct options *options, const struct option_use *use)
{
    return (parse_count(use->value, &options->selection.limit) && options->selection.limit) ||
           refuse(use, "a number of instructions above 0, such as 500 or 10M");
}

static bool refuse_both_kinds_of_window(void)
{
    message_error(
        "--simpoints names all the windows, so it takes no --window and no second --simpoints");
    return false;
}

static bool add_windows(struct options *options, const struct option_use *use)
{
    if (options->selection.first_thread_only)
        return refuse_both_kinds_of_window();
    return window_option_parse(use->value, &options->selection.windows);
}

static bool set_simpoints(struct options *options, const struct option_use *use)
{
    if (options->selection.windows.count)
        return refuse_both_kinds_of_window();
    options->selection.first_thread_only = true;
    ARRAY_PUSH(options->filters, "--simpoints");
    return simpoints_option_parse(use->value, &options->selection.windows);
}

static bool set_at_limit(struct options *options, const struct option_use *use)
{
    options->selection.kill_at_limit = use->choice;
    return true;
}

static bool add_module(struct options *options, const struct option_use *use)
{
    if (!*use->value)
        return refuse(use, "a file's name or a glob");
    code_filter_add_module(&options->filter, use->value);
    record_filter(options, use);
    return true;
}

static bool add_opcodes(struct options *options, const struct option_use *use)
{
    char *list = xstrdup(use->value), *rest;
    bool any = false;

    for (char *word = strtok_r(list, ", ", &rest); word; word = strtok_r(NULL, ", ", &rest)) {
        code_filter_add_opcode(&options->filter, word);
        any = true;
    }
    free(list);
    record_filter(options, use);
    return any || refuse(use, "a list of mnemonics, such as div,idiv");
}

static bool set_rep(struct options *options, const struct option_use *use)
{
    options->rep_each = use->choice;
    options->rep_given = true;
    return true;
}

static bool set_format(struct options *options, const struct option_use *use)
{
    options->format = use->choice;
    return true;
}

static bool set_output(struct options *options, const struct option_use *use)
{
    options->output = use->value;
    return *use->value || refuse(use, "a file name");
}

static bool set_top(struct options *options, const struct option_use *use)
{
    return parse_number(use->value, INT_MAX, &options->top) ||
           refuse(use, "a number of rows, or 0 for all");
}

static bool add_trace(struct options *options, const struct option_use *use)
{
    struct trace_request request;

    if (!trace_option_parse(use->value, &request))
        return false;
    ARRAY_PUSH(options->traces, request);
    return true;
}

static bool add_gate(struct options *options, const struct option_use *use)
{
    const char *colon = strrchr(use->value, ':');
    struct gate gate = {.metric = "instructions"};

    if (!parse_percent(colon ? colon + 1 : use->value, &gate.percent) || colon == use->value)
        return refuse(use, "a percentage, such as 0.5 or memaccess.reads:2");
    if (colon)
        gate.metric = intern_printf("%.*s", (int)(colon - use->value), use->value);
    ARRAY_PUSH(options->gates, gate);
    return true;
}

static bool set_mode(struct options *options, const struct option_use *use)
{
    enum mode mode = use->spec->mode;

    if (options->mode != MODE_RUN && options->mode != mode && mode < MODE_HELP) {
        message_error("give only one of -p, --replay, --merge and --diff");
        return false;
    }
    options->mode = mode;
    return true;
}

static bool set_pid(struct options *options, const struct option_use *use)
{
    uint64_t pid;

    if (!parse_number(use->value, INT_MAX, &pid) || !pid)
        return refuse(use, "a process id");
    options->pid = (pid_t)pid;
    return set_mode(options, use);
}

static bool set_recording(struct options *options, const struct option_use *use)
{
    options->recording = use->value;
    return (*use->value || refuse(use, "a file name")) && set_mode(options, use);
}

static bool set_engine(struct options *options, const struct option_use *use)
{
    options->engine = use->choice;
    return true;
}

static bool add_debug_topics(struct options *options, const struct option_use *use)
{
    static char *const topics[] = {(char *)"stats", (char *)"stops", (char *)"code", NULL};
    char *list = xstrdup(use->value), *rest = list, *value = NULL;
    int topic = -1;

    while (*rest && (topic = getsubopt(&rest, topics, &value)) >= 0 && !value)
        options->debug |= 1U << topic;
    free(list);
    return (topic >= 0 && !value) || refuse(use, "a list of stats, stops and code");
}

static bool add_variable(struct options *options, const struct option_use *use)
{
    ARRAY_PUSH(options->environment, use->value);
    return (*use->value != '=' && strchr(use->value, '=')) || refuse(use, "NAME=VALUE");
}

static bool set_cpus(struct options *options, const struct option_use *use)
{
    options->has_cpus = true;
    return parse_cpus(use->value, &options->cpus) ||
           refuse(use, "CPU numbers below 1024, such as 0,2-3, or a mask such as 0x5");
}

static bool set_isa(struct options *options, const struct option_use *use)
{
    options->isa = ISA_V1 + use->choice;
    return true;
}

static bool set_seed(struct options *options, const struct option_use *use)
{
    options->repeatable = true;
    return parse_number(use->value, INT64_MAX, &options->seed) ||
           refuse(use, "a seed, which is a whole number from 0");
}

#define FLAG(field) .flag = offsetof(struct options, field)

static const char *const limit_actions[] = {"release", "kill", NULL};
static const char *const reps[] = {"once", "each", NULL};
const char *const format_names[] = {
    [FORMAT_TEXT] = "text",   [FORMAT_JSON] = "json",           [FORMAT_CSV] = "csv",
    [FORMAT_PIN] = "pin",     [FORMAT_CALLGRIND] = "callgrind", [FORMAT_FOLDED] = "folded",
    [FORMAT_PPROF] = "pprof", [FORMAT_HTML] = "html",           NULL,
};
static const char *const engines[] = {
    [ENGINE_AUTO] = "auto",
    [ENGINE_STEP] = "step",
    [ENGINE_CACHE] = "cache",
    NULL,
};

// One option in two lines: how it reads, and what it does.
// clang-format off
const struct option_spec option_table[] = {
    {.heading = "What to report (default: the first three)"},
    {"regs", .help = "regcount: reads and writes of each register",
     .apply = name_report, .counter = &regcount_counter},
    {"branches", .help = "jumpmix: jumps, calls and returns, seen and taken",
     .apply = name_report, .counter = &jumpmix_counter},
    {"mem", .help = "memaccess: memory reads and writes, by size",
     .apply = name_report, .counter = &memaccess_counter},
    {"count", .help = "the instruction total alone",
     .apply = name_report},
    {"opcodes", .help = "mnemonics and instruction set extensions",
     .apply = name_report, .counter = &opcodes_counter},
    {"flops", .help = "floating-point operations; with --mem, per byte",
     .apply = name_report, .counter = &flops_counter},
    {"sync", .help = "pthread calls: which lock is contended, and by whom",
     .apply = name_report, .counter = &sync_counter},
    {"footprint", .help = "distinct cache lines and pages touched",
     .apply = name_report, .counter = &footprint_counter},
    {"cache-sim", .value = "KEY=SIZE:WAYS:LINE,...", .help = "misses in Cachegrind's model of the caches; by default\n"
         DEFAULT_CACHE_SHAPES,
     .apply = name_cache_sim, .counter = &cache_sim_counter, .implied = DEFAULT_CACHE_SHAPES},
    {"branch-sim", .help = "misses in Cachegrind's branch predictors",
     .apply = name_branch_sim, .counter = &branch_sim_counter},
    {"calls", .help = "the instructions under every call stack",
     .apply = name_calls},
    {"plugin", .value = "FILE[,KEY=VALUE...]", .help = "a counter from a shared object; repeatable",
     .apply = add_plugin, .accumulates = true},
    {"by", .value = "KEY", .help = "break the reports down; repeatable",
     .apply = add_key, .accumulates = true, .choices = by_key_names},
    {"inlined", .help = "inlined functions get rows and frames of their own",
     FLAG(selection.inlined), .needs = NEEDS_PATH},

    {.heading = "What to count"},
    {"only-function", .value = "GLOB", .help = "these functions and what they call; repeatable",
     .apply = add_function, .accumulates = true, .needs = NEEDS_PATH},
    {"marks", .value = "START,STOP", .help = "between SSC marks with these hex tags (default: 111,222)\n"
             "or valgrind, valgrind-off, valgrind-paused: as the\n"
             "program's client requests say",
     .apply = set_marks, .implied = "111,222", .needs = NEEDS_PATH},
    {"only-module", .value = "GLOB", .help = "code in these files; repeatable",
     .apply = add_module, .accumulates = true, .needs = NEEDS_PATH},
    {"only-opcode", .value = "LIST", .help = "these mnemonics, such as div,idiv,'vfmadd*'",
     .apply = add_opcodes, .accumulates = true, .needs = NEEDS_PATH},
    {"skip", .value = "N", .help = "not the first N instructions; k, M and G multiply",
     .apply = set_skip, .needs = NEEDS_PATH},
    {"limit", .value = "N", .help = "no more than N instructions",
     .apply = set_limit, .needs = NEEDS_PATH},
    {"window", .value = "SKIP:LENGTH", .help = "LENGTH instructions after the run's first SKIP;\n"
             "repeatable; %w in a trace's name is its number",
     .apply = add_windows, .accumulates = true, .needs = NEEDS_PATH},
    {"simpoints", .value = "FILE[,interval=N][,warmup=N]", .help = "the windows that SimPoint has chosen",
     .apply = set_simpoints, .needs = NEEDS_PATH},
    {"at-limit", .value = "ACTION", .help = "then let the program finish (default), or end it",
     .apply = set_at_limit, .choices = limit_actions, .needs = NEEDS_RUN},
    {"rep", .value = "HOW", .help = "count a rep instruction once, or once a round",
     .apply = set_rep, .choices = reps, .needs = NEEDS_PATH},

    {.heading = "Output"},
    {"format", .value = "FORMAT", .help = "how the report is written (default: text)",
     .apply = set_format, .choices = format_names},
    {"output", 'o', "FILE", "where it goes: - for stdout; %p is the pid, %q{VAR} $VAR",
     .apply = set_output},
    {NULL, 'i', .help = "append .PID to each output file's name",
     FLAG(append_pid), .needs = NEEDS_RUN},
    {"top", .value = "N", .help = "rows in a text table (default: 20); 0 for all",
     .apply = set_top},
    {"trace", .value = "KIND[,KEY=VALUE...][:FILE]",
     .help = "write a trace; repeatable\n"
             "KIND is text, regcount, leave, sync, tejas, champsim,\n"
             "pinatrace, lackey, bbv,\n"
             "or xtr: a recording for --replay and --diff",
     .apply = add_trace, .accumulates = true, .needs = NEEDS_PATH},
    {"quiet", 'q', .help = "no progress line and no notes",
     FLAG(quiet)},
    {"help", 'h', .help = "show this help",
     .apply = set_mode, .mode = MODE_HELP},
    {"version", 'V', .help = "show the versions of xtrace and its libraries",
     .apply = set_mode, .mode = MODE_VERSION},

    {.heading = "Saved files"},
    {"replay", .value = "FILE", .help = "make any report or trace from a recording",
     .apply = set_recording, .mode = MODE_REPLAY},
    {"merge", .help = "sum JSON reports",
     .apply = set_mode, .mode = MODE_MERGE},
    {"diff", .help = "compare two JSON reports, largest change first; or find\n"
                     "where two recordings first differ",
     .apply = set_mode, .mode = MODE_DIFF},
    {"all", .help = "with --diff: list every branch and address that differs\n"
                    "between two or more recordings",
     FLAG(all)},
    {"fail-above", .value = "[METRIC:]PCT",
     .help = "exit 1 if METRIC (default: instructions) grew more,\n"
             "or the new run crashed or ended otherwise",
     .apply = add_gate, .accumulates = true, .needs = NEEDS_DIFF},

    {.heading = "How to run"},
    {"pid", 'p', "PID", "attach to a running process, until it ends or Ctrl-C",
     .apply = set_pid, .mode = MODE_ATTACH, .needs = NEEDS_RUN},
    {"engine", .value = "ENGINE", .help = "step is slow, cache fast; the numbers are the same",
     .apply = set_engine, .choices = engines, .needs = NEEDS_RUN},
    {"verify", .help = "single-step, and check what was decoded against the CPU",
     FLAG(verify), .needs = NEEDS_RUN},
    {"debug", .value = "LIST", .help = "show what the engines do: any of stats, stops and code",
     .apply = add_debug_topics, .accumulates = true, .needs = NEEDS_RUN},
    {"no-follow", .help = "leave child processes alone",
     FLAG(no_follow), .needs = NEEDS_RUN},
    {"aslr", .help = "keep address randomisation, with which counts may vary",
     FLAG(aslr), .needs = NEEDS_LAUNCH},
    {"clear-env", .help = "start the program with an empty environment",
     FLAG(clear_environment), .needs = NEEDS_LAUNCH},
    {"env", .value = "NAME=VALUE", .help = "set a variable for the program; repeatable",
     .apply = add_variable, .accumulates = true, .needs = NEEDS_LAUNCH},
    {"cpus", .value = "LIST", .help = "the program's CPUs: 0,2-3 or a mask such as 0x5",
     .apply = set_cpus, .needs = NEEDS_LAUNCH},
    {"isa", .value = "LEVEL", .help = "show the program a fixed CPU of this level",
     .apply = set_isa, .choices = isa_level_names + ISA_V1, .needs = NEEDS_LAUNCH},
    {"repeatable", .value = "SEED",
     .help = "the same report every time: fix the CPU, clocks, random\n"
             "bytes and the order of threads (default seed: 0)",
     .apply = set_seed, .implied = "0", .needs = NEEDS_LAUNCH},
};
// clang-format on

const size_t option_count = COUNT_OF(option_table);
