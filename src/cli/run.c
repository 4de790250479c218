#include "cli/run.h"

#include <sys/wait.h>
#include <unistd.h>

#include "cli/analysis.h"
#include "cli/command.h"
#include "cli/cpu_features.h"
#include "cli/debug_stats.h"
#include "cli/fixed_run.h"
#include "cli/shield.h"
#include "engine/code/virtual_time.h"
#include "engine/task/stats.h"
#include "util/clock.h"
#include "util/message.h"
#include "verify/verifier.h"

#define OWN_FAILURE W_EXITCODE(EXIT_OWN_FAILURE, 0)

static void describe_start(struct report *report, const struct options *options)
{
    ARRAY_FOR_EACH(word, options->operands)
        ARRAY_PUSH(report->command, *word);
    if (options->pid)
        command_of_process(options->pid, &report->command);
    cpu_features_list(&report->cpu_features, options->isa);
    fixed_run_describe_start(&report->conditions, options);
}

static void describe_end(struct report *report, const struct run_result *result, bool attached)
{
    report->engine = result->engine;
    report->complete = result->complete;
    report->aslr = result->aslr;
    report->threads = result->threads;
    report->processes = result->processes;
    fixed_run_describe_end(&report->conditions, result);
    if (result->ended && WIFEXITED(result->wait_status))
        report->exit = (struct program_exit){EXITED, WEXITSTATUS(result->wait_status)};
    else if (result->ended)
        report->exit = (struct program_exit){KILLED, WTERMSIG(result->wait_status)};
    else if (result->interrupted_by && !attached)
        report->exit = (struct program_exit){KILLED, result->interrupted_by};
}

static void note_stepping(const struct options *options)
{
    const struct selection *selection = &options->selection;

    if (options->engine == ENGINE_STEP &&
        (selection_has_regions(selection) || selection->skip || selection->windows.count))
        message_note("%s single-steps all of the program, also what is not counted",
                     options->verify ? "--verify" : "--engine=step");
}

static void show_stats(struct analysis *analysis, const struct run_stats *stats)
{
    analysis->report.debug = debug_stats_describe(stats);
    if (analysis->options->format != FORMAT_JSON || !options_want_report(analysis->options))
        debug_stats_write(stderr, analysis->report.debug);
}

static int count_and_write(struct analysis *analysis, struct driver *driver)
{
    const struct options *options = analysis->options;
    struct sink sink = stream_sink(analysis->stream);
    struct run_result result;

    note_stepping(options);
    if (options->verify) {
        sink.observer = verifier_create(&analysis->inventory->decoder);
        sink.retire = NULL;
    }

    int failure = driver_run(driver, &sink, &result);
    message_clear_progress();
    if (failure) {
        verifier_destroy(sink.observer);
        return W_EXITCODE(failure, 0);
    }

    describe_end(&analysis->report, &result, options->pid);
    if (options->debug & DEBUG_STATS)
        show_stats(analysis, result.stats);

    bool written = analysis_conclude(analysis);
    if (sink.observer)
        written &= verifier_conclude(sink.observer);
    verifier_destroy(sink.observer);

    int status = result.wait_status;
    if (!result.ended)
        status = options->pid ? 0 : driver_wait(driver);
    if (stream_has_killed(analysis->stream))
        status = 0;
    return written ? status : OWN_FAILURE;
}

static int run(struct options *options, struct inventory *inventory, const struct run_options *how)
{
    struct analysis analysis;
    int status = OWN_FAILURE;
    pid_t job = getpgrp();

    if (options->pid && shield_raise(options->pid, &status))
        return status;
    analysis_init(&analysis, options, inventory);
    analysis.job = job;
    describe_start(&analysis.report, options);
    struct driver *driver = cpu_features_reach(options->isa) && analysis_start_counters(&analysis)
                                ? driver_create(how)
                                : NULL;
    if (driver && analysis_open(&analysis, driver_pid(driver),
                                options->repeatable ? VIRTUAL_EPOCH + VIRTUAL_START
                                                    : clock_nanoseconds(CLOCK_REALTIME)))
        status = count_and_write(&analysis, driver);

    analysis_finish(&analysis);
    driver_destroy(driver);
    return status;
}

int run_and_report(struct options *options, struct inventory *inventory)
{
    char *path = NULL, **environment = command_environment(options);
    char **arguments = command_arguments(options);
    int failure = options->pid ? 0 : command_find(arguments[0], &path);
    struct run_options how = {
        .launch.path = path,
        .launch.argv = arguments,
        .launch.envp = environment,
        .launch.cpus = options->has_cpus ? &options->cpus : NULL,
        .launch.aslr = options->aslr,
        .launch.needs_fixed_addresses = options->repeatable,
        .attach_pid = options->pid,
        .engine = options->engine,
        .follow = !options->no_follow,
        .debug = options->debug,
        .isa = options->isa,
        .repeatable = options->repeatable,
        .repeat.seed = options->seed,
        .repeat.orders_tallies = options->by[BY_THREAD] || options->by[BY_PROCESS],
    };
    int status = failure ? W_EXITCODE(failure, 0) : run(options, inventory, &how);

    free(environment);
    free(arguments);
    free(path);
    return status;
}
