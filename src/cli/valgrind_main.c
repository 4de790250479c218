// xtrace-valgrind: runs a program as Callgrind or Cachegrind would.
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/cpu_features.h"
#include "cli/wrapper.h"
#include "util/failure.h"
#include "util/message.h"
#include "valgrind/guest_sink.h"

// Valgrind's status for its own failures.
#define OWN_FAILURE W_EXITCODE(EXIT_FAILURE, 0)

// Returns a wait status.
static int follow(const struct settings *settings, struct inventory *inventory,
                  struct driver *driver)
{
    struct guest *guest = xcalloc(1, sizeof *guest);
    struct run_result result;
    int status = OWN_FAILURE;

    // The program is forked by now, and so is not affected.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (guest_init(guest, settings, inventory, driver_pid(driver))) {
        struct sink sink = guest_sink(guest, inventory);
        int failure = driver_run(driver, &sink, &result);

        // What a failure has left half changed is not safe to write, or to take apart.
        if (failure_has_happened())
            _exit(EXIT_FAILURE);
        if (failure) {
            status = W_EXITCODE(failure, 0);
        } else {
            bool written = guest_conclude(guest, &result);
            int ending = result.ended ? result.wait_status : driver_wait(driver);

            status = written ? ending : OWN_FAILURE;
        }
    }
    guest_finish(guest);
    free(guest);
    return status;
}

static int run(struct settings *settings, struct inventory *inventory)
{
    char *path = NULL;
    int failure = command_find(settings->command.items[0], &path);
    int status = failure ? W_EXITCODE(failure, 0) : OWN_FAILURE;
    string_list arguments = {0};

    ARRAY_FOR_EACH(word, settings->command)
        ARRAY_PUSH(arguments, *word);
    ARRAY_PUSH(arguments, NULL);

    struct run_options how = {
        .launch = {.path = path, .argv = (char **)arguments.items, .envp = environ},
        .engine = settings->engine,
        .follow = true,
        .isa = settings->isa,
    };
    struct driver *driver =
        failure || !cpu_features_reach(settings->isa) ? NULL : driver_create(&how);

    if (driver)
        status = follow(settings, inventory, driver);
    driver_destroy(driver);
    ARRAY_FINISH(arguments);
    free(path);
    return status;
}

// Harnesses read the version from the first form.
static int act(struct settings *settings, struct inventory *inventory)
{
    if (settings->action == DO_RUN)
        return wrapper_end_as(run(settings, inventory));
    if (settings->action == DO_HELP)
        settings_write_help(stdout);
    else
        puts(settings->verbosity > 1 ? "valgrind-" FOLLOWED_VERSION "-xtrace-" XTRACE_VERSION
                                     : "valgrind-" FOLLOWED_VERSION);
    return fflush(stdout) || ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    static struct inventory inventory; // which is never freed
    struct settings settings;
    int status = EXIT_FAILURE;

    wrapper_hold_descriptors();
    if (settings_parse(&settings, argc, argv)) {
        message_set_quiet(settings.verbosity < 2);
        status = act(&settings, &inventory);
    }
    settings_finish(&settings);
    return status;
}
