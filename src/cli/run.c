#include "cli/run.h"

#include <sys/wait.h>

#include "cli/command.h"
#include "cli/cpu_features.h"
#include "cli/destination.h"
#include "cli/progress.h"
#include "stream/stream.h"
#include "util/message.h"
#include "verify/verifier.h"

#define OWN_FAILURE W_EXITCODE(EXIT_OWN_FAILURE, 0)

static void describe_start(struct report *report, const struct options *options)
{
    report_init(report, &options->counters);
    for (int key = 0; key < BY_KEY_COUNT; key++)
        report->by[key].present = options->by[key];
    ARRAY_FOR_EACH(word, options->operands)
        ARRAY_PUSH(report->command, *word);
    if (options->pid)
        command_of_process(options->pid, &report->command);
    ARRAY_FOR_EACH(filter, options->filters)
        ARRAY_PUSH(report->filters, *filter);
    cpu_features_list(&report->cpu_features);
}

static void describe_end(struct report *report, const struct run_result *result, bool attached)
{
    report->engine = result->engine;
    report->complete = result->complete;
    report->threads = result->threads;
    report->processes = result->processes;
    if (result->ended && WIFEXITED(result->wait_status))
        report->exit = (struct program_exit){EXITED, WEXITSTATUS(result->wait_status)};
    else if (result->ended)
        report->exit = (struct program_exit){KILLED, WTERMSIG(result->wait_status)};
    else if (result->interrupted_by && !attached)
        report->exit = (struct program_exit){KILLED, result->interrupted_by};
}

// An empty report must not pass for a good one.
static bool filters_matched(const struct code_filter *filter, const struct report *report)
{
    if (report->total.instructions || !(filter->modules.globs.count || filter->opcodes.globs.count))
        return true;
    if (filter->modules.globs.count && !filter->modules.matched)
        message_error("--only-module matched no code that ran; --by=module lists the modules");
    else
        message_error("--only-opcode matched no instruction that ran%s; --opcodes lists them",
                      filter->modules.globs.count ? " in those modules" : "");
    return false;
}

static int count_and_write(struct options *options, struct driver *driver, struct core *core,
                           struct stream *stream, struct report *report,
                           const struct destination *destination, struct traces *traces)
{
    struct sink sink = stream_sink(stream);
    struct run_result result;

    if (!options->quiet && progress_begin())
        sink.progress = progress_show;
    if (options->verify)
        sink.observer = verifier_create();

    int failure = driver_run(driver, &sink, &result);
    message_clear_progress();
    if (failure) {
        verifier_destroy(sink.observer);
        return W_EXITCODE(failure, 0);
    }

    describe_end(report, &result, options->pid);
    report->complete &= !stream_failed(stream);
    bool sound = stream_conclude(stream);
    bool traced = traces_close(traces, report->complete);
    core_conclude(core);
    bool written = sound && filters_matched(&options->filter, report) &&
                   (!options_want_report(options) || destination_write(destination, report));
    if (sink.observer)
        written &= verifier_conclude(sink.observer);
    verifier_destroy(sink.observer);

    int status = result.wait_status;
    if (!result.ended)
        status = options->pid ? 0 : driver_wait(driver);
    return written && traced && !stream_failed(stream) ? status : OWN_FAILURE;
}

static int run(struct options *options, const struct run_options *how)
{
    struct core_options counting = {
        .rep_each = options->rep_each,
        .sites = options->format == FORMAT_CALLGRIND,
        .filter = &options->filter,
    };
    struct destination destination = {0};
    struct traces traces = {0};
    struct report report;
    int status = OWN_FAILURE;

    describe_start(&report, options);
    struct core *core = core_create(&report, &counting);
    struct driver *driver = core ? driver_create(how) : NULL;
    if (driver && destination_open(&destination, options, &report.counters, driver_pid(driver)) &&
        traces_open(&traces, &options->traces, driver_pid(driver), options->append_pid)) {
        struct stream *stream = stream_create(&(struct stream_options){
            .core = core,
            .listeners = traces.listeners.items,
            .listener_count = traces.listeners.count,
        });

        status = count_and_write(options, driver, core, stream, &report, &destination, &traces);
        stream_destroy(stream);
    }

    traces_close(&traces, true);
    destination_finish(&destination);
    core_destroy(core);
    report_finish(&report);
    driver_destroy(driver);
    return status;
}

int run_and_report(struct options *options)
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
        .attach_pid = options->pid,
        .engine = options->engine,
        .follow = !options->no_follow,
    };
    int status = failure ? W_EXITCODE(failure, 0) : run(options, &how);

    free(environment);
    free(arguments);
    free(path);
    return status;
}
