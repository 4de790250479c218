
#include <elfutils/libdwfl.h>
#include <jansson.h>

#include "cli/compare.h"
#include "cli/help.h"
#include "cli/options.h"
#include "cli/recording_diff.h"
#include "cli/replay.h"
#include "cli/run.h"
#include "cli/wrapper.h"
#include "decode/decode.h"
#include "util/message.h"

static void write_version(FILE *out)
{
    fprintf(out, "xtrace %s\n", XTRACE_VERSION);
    decode_write_versions(out);
    fprintf(out, ", elfutils %s, Jansson %s\n", dwfl_version(NULL), jansson_version_str());
}

static int print(void (*write_text)(FILE *))
{
    write_text(stdout);
    if (!fflush(stdout) && !ferror(stdout))
        return EXIT_SUCCESS;
    message_error("cannot write to standard output: %m");
    return EXIT_OWN_FAILURE;
}

static int act(struct options *options, struct inventory *inventory)
{
    switch (options->mode) {
    case MODE_HELP:
        return print(help_write);
    case MODE_VERSION:
        return print(write_version);
    case MODE_REPLAY:
        return wrapper_end_as(replay_and_report(options, inventory));
    case MODE_DIFF_RECORDINGS:
        return diff_recordings(options, inventory);
    case MODE_MERGE:
        return merge_files(options);
    case MODE_DIFF:
        return diff_files(options);
    default:
        return wrapper_end_as(run_and_report(options, inventory));
    }
}

int main(int argc, char **argv)
{
    // Static, because plugins may use their records in exit handlers, after main has returned.
    static struct inventory inventory;
    static struct plugin_registry registry;
    struct options options;
    int status = EXIT_OWN_FAILURE;

    wrapper_hold_descriptors();
    if (options_parse(&options, &registry, argc, argv)) {
        message_set_quiet(options.quiet);
        status = act(&options, &inventory);
    }
    options_finish(&options);
    return status;
}
