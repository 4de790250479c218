#include "cli/destination.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "output/file_name.h"
#include "report/callgrind.h"
#include "report/csv.h"
#include "report/folded.h"
#include "report/html/page.h"
#include "report/json.h"
#include "report/pin.h"
#include "report/pprof.h"
#include "report/saved/diff_formats.h"
#include "report/text.h"
#include "util/file.h"
#include "util/message.h"

static struct output *open_output(const struct options *options, const char *pattern, pid_t pid)
{
    if (!pattern)
        return output_standard(pid ? STDERR_FILENO : STDOUT_FILENO);
    if (strcmp(pattern, "-") == 0)
        return output_standard(STDOUT_FILENO);

    struct file_name_values values = {.pid = pid ? pid : getpid(),
                                      .append_pid = options->append_pid};
    char *name = file_name_expand(pattern, &values);
    struct output *output = name ? output_open(name) : NULL;
    free(name);
    return output;
}

// Only the sum of --merge may overwrite one of the input files.
static bool spares_inputs(const struct options *options, const char *path)
{
    bool replaces = options->recording && is_same_file(path, options->recording);

    if (options->mode == MODE_DIFF || options->mode == MODE_DIFF_RECORDINGS) {
        ARRAY_FOR_EACH(input, options->operands)
            replaces |= is_same_file(path, *input);
    }
    if (replaces)
        message_error("the report would replace %s, from which it is made", path);
    return !replaces;
}

static bool add_file(struct destination *destination, const struct xtrace_counter *counter,
                     pid_t pid)
{
    const struct options *options = destination->options;
    bool has_pins_name = options->format == FORMAT_PIN && !options->output;
    struct output *output =
        open_output(options, has_pins_name ? pin_file_name(counter) : options->output, pid);

    if (!output)
        return false;
    ARRAY_PUSH(destination->files, (struct destination_file){output, counter});
    if (options->format == FORMAT_PPROF && output_terminal(output) >= 0) {
        message_error("--format=pprof is binary, and not for a terminal; name a file with -o");
        return false;
    }
    return !output_file(output) || spares_inputs(options, output_file(output));
}

static bool open_pin_files(struct destination *destination, const counter_list *counters, pid_t pid)
{
    ARRAY_FOR_EACH(counter, *counters) {
        if (!pin_file_name(*counter)) {
            message_error("Pin has no file for %s; use --format=text, json or csv",
                          (*counter)->name);
            return false;
        }
    }
    if (counters->count > 1 && destination->options->output) {
        message_error("--format=pin writes a file for each report, so -o needs just one of "
                      "--regs, --branches and --mem");
        return false;
    }
    ARRAY_FOR_EACH(counter, *counters) {
        if (!add_file(destination, *counter, pid))
            return false;
    }
    return counters->count || add_file(destination, NULL, pid);
}

// A plugin may have chosen a name that another counter has.
static bool events_are_distinct(const counter_list *counters)
{
    headline_list headlines = headlines_of(counters, true);
    const char *repeated = NULL;

    ARRAY_FOR_EACH(headline, headlines) {
        const char *event = headline->column->event;

        for (const struct headline *other = headlines.items; other <= headline; other++) {
            if (strcmp(event, other < headline ? other->column->event : "Ir") == 0)
                repeated = event;
        }
    }
    if (repeated)
        message_error("two of the reports have an event named %s", repeated);
    ARRAY_FINISH(headlines);
    return !repeated;
}

bool destination_open(struct destination *destination, const struct options *options,
                      const counter_list *counters, pid_t pid)
{
    // A failed write is to be an error, not our end. The program, forked by now, is not affected.
    // With no program, we are a filter like any other, which ends quietly when its reader does.
    if (pid)
        signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    *destination = (struct destination){.options = options};
    if (options->format == FORMAT_PIN)
        return open_pin_files(destination, counters, pid);
    if ((options->format == FORMAT_CALLGRIND || options->calls) && !events_are_distinct(counters))
        return false;
    return add_file(destination, NULL, pid);
}

static void write_file(const struct destination_file *file, const struct options *options,
                       const struct report *report)
{
    FILE *out = output_text(file->output);

    switch (options->format) {
    case FORMAT_TEXT: {
        struct text_style style = text_style_for(output_terminal(file->output), options->top);

        text_report_write(out, report, &style);
        break;
    }
    case FORMAT_JSON:
        json_report_write(out, report);
        break;
    case FORMAT_CSV:
        csv_report_write(out, report);
        break;
    case FORMAT_PIN:
        pin_file_write(out, &report->total, file->counter);
        break;
    case FORMAT_CALLGRIND:
        callgrind_report_write(out, report);
        break;
    case FORMAT_FOLDED:
        folded_report_write(out, report);
        break;
    case FORMAT_PPROF:
        pprof_report_write(out, report);
        break;
    case FORMAT_HTML:
        html_report_write(out, report);
        break;
    }
}

bool destination_write(const struct destination *destination, const struct report *report)
{
    bool written = true;

    if (!report->complete && destination->options->format == FORMAT_PIN)
        message_warning("the counts are incomplete, which Pin's files have no way to say");
    ARRAY_FOR_EACH(file, destination->files) {
        write_file(file, destination->options, report);
        written &= output_commit(file->output);
    }
    return written;
}

bool destination_write_diff(const struct destination *destination, const struct diff *diff)
{
    const struct options *options = destination->options;
    struct output *output = destination->files.items[0].output;

    if (options->format == FORMAT_JSON) {
        diff_write_json(output_text(output), diff);
    } else if (options->format == FORMAT_HTML) {
        html_diff_write(output_text(output), diff);
    } else if (options->format == FORMAT_CSV) {
        diff_write_csv(output_text(output), diff);
    } else {
        struct text_style style = text_style_for(output_terminal(output), options->top);

        diff_write_text(output_text(output), diff, &style);
    }
    return output_commit(output);
}

void destination_finish(struct destination *destination)
{
    ARRAY_FOR_EACH(file, destination->files)
        output_destroy(file->output);
    ARRAY_FINISH(destination->files);
}
