#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <elfutils/libdwfl.h>
#include <jansson.h>

#include "cli/compare.h"
#include "cli/help.h"
#include "cli/options.h"
#include "cli/replay.h"
#include "cli/run.h"
#include "decode/decode.h"
#include "util/message.h"

// Keeps our own files from landing on a closed stdin, stdout or stderr. The program finds them
// closed still. A write to a closed stdout fails; to close stderr is to ask for silence.
static void hold_standard_descriptors(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", (descriptor == STDERR_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
    }
}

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

// Ends as the program did, but leaves no core that could overwrite the program's.
static int end_as(int wait_status)
{
    if (WIFEXITED(wait_status))
        return WEXITSTATUS(wait_status);

    int number = WTERMSIG(wait_status);
    sigset_t fatal;
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigemptyset(&fatal);
    sigaddset(&fatal, number);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    kill(getpid(), number);
    return 128 + number; // the first process of a container is immune to its own signals
}

static int act(struct options *options, struct inventory *inventory)
{
    switch (options->mode) {
    case MODE_HELP:
        return print(help_write);
    case MODE_VERSION:
        return print(write_version);
    case MODE_REPLAY:
        return end_as(replay_and_report(options, inventory));
    case MODE_DIFF_RECORDINGS:
        return diff_recordings(options, inventory);
    case MODE_MERGE:
        return merge_files(options);
    case MODE_DIFF:
        return diff_files(options);
    default:
        return end_as(run_and_report(options, inventory));
    }
}

int main(int argc, char **argv)
{
    // Static, because plugins may use their records in exit handlers, after main has returned.
    static struct inventory inventory;
    static struct plugin_registry registry;
    struct options options;
    int status = EXIT_OWN_FAILURE;

    hold_standard_descriptors();
    if (options_parse(&options, &registry, argc, argv)) {
        message_set_quiet(options.quiet);
        status = act(&options, &inventory);
    }
    options_finish(&options);
    return status;
}
