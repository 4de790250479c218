#include "cli/replay.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "cli/analysis.h"
#include "decode/patterns.h"
#include "output/columns.h"
#include "recording/player.h"
#include "tables/intern.h"
#include "util/message.h"

// The filters of a replay's report: first those that were given to it, then the recording's.
struct joint_filters {
    string_list *all;
    size_t given;
};

// The first of the recording's filters that matches one of these globs, or NULL.
static const char **find_recorded(struct joint_filters filters, const char *patterns)
{
    for (size_t i = filters.given; i < filters.all->count; i++) {
        if (patterns_match(patterns, filters.all->items[i]))
            return &filters.all->items[i];
    }
    return NULL;
}

static void drop_recorded(struct joint_filters filters, const char **filter)
{
    *filter = filters.all->items[--filters.all->count];
}

// Returns whether each round of a `rep` instruction counts, as it did in the run unless --rep is
// given.
static bool keep_rep(const struct options *options, struct joint_filters filters)
{
    const char **recorded = find_recorded(filters, REP_EACH_FILTER);

    if (recorded && options->rep_given)
        drop_recorded(filters, recorded);
    return options->rep_given ? options->rep_each : recorded != NULL;
}

// A run that was recorded with --inlined is replayed with it, if the format has room for that.
static void keep_inlined(struct options *options, struct joint_filters filters)
{
    const char **recorded = find_recorded(filters, "--inlined");

    if (!recorded)
        return;
    if (options->selection.inlined)
        drop_recorded(filters, recorded);
    options->selection.inlined = options->format != FORMAT_CALLGRIND;
}

// The shapes of the recorded run's caches say nothing about the recording.
static void drop_cache_shapes(struct joint_filters filters)
{
    for (const char **recorded; (recorded = find_recorded(filters, CACHE_SHAPES_FILTER "*"));)
        drop_recorded(filters, recorded);
}

// A run's dumps and zeroings are obeyed again, since its recording has what was zeroed too.
static bool keep_requests(struct selection *selection, struct joint_filters filters,
                          const char *path)
{
    for (enum requests requests = REQUESTS_ON; requests < REQUESTS_COUNT; requests++) {
        const char **recorded =
            find_recorded(filters, intern_printf("--marks=%s", request_modes[requests]));

        if (!recorded)
            continue;
        if (selection->marks || (selection->requests && selection->requests != requests)) {
            message_error("%s was recorded with %s, so no other --marks can be given", path,
                          *recorded);
            return false;
        }
        for (size_t i = 0; i < filters.given; i++) {
            if (strcmp(filters.all->items[i], *recorded) == 0) {
                drop_recorded(filters, recorded);
                break;
            }
        }
        selection->requests = requests;
        break;
    }
    return true;
}

static bool follows_calls(const struct options *options)
{
    ARRAY_FOR_EACH(plugin, options->plugins) {
        if ((*plugin)->wants & XTRACE_WANTS_STACKS)
            return true;
    }
    return options->calls;
}

// Call stacks and the models depend on what a filter has left out of the recording, too.
static void warn_of_omissions(const struct options *options, struct joint_filters filters)
{
    const char **filter = find_recorded(filters, "--only-* --marks* --skip=* --window=*");

    if (filter && follows_calls(options))
        message_warning("the recording was made with %s, so it lacks some calls and returns, and "
                        "the call stacks may be wrong; record the whole run, and filter the replay",
                        *filter);
    if (filter && has_models(&options->models))
        message_warning("the recording lacks what %s left out, so the models have not seen it, "
                        "and miss more or less than they would in a run",
                        *filter);
}

struct player *replay_begin(struct analysis *analysis, struct options *options,
                            struct inventory *inventory, const char *path)
{
    analysis_init(analysis, options, inventory);

    struct joint_filters filters = {&analysis->report.filters, analysis->report.filters.count};
    struct player *player = player_create(path, inventory, &analysis->report);

    if (player)
        warn_of_omissions(options, filters);
    analysis->rep_each = keep_rep(options, filters);
    keep_inlined(options, filters);
    drop_cache_shapes(filters);

    bool fits = keep_requests(&options->selection, filters, path);

    string_list_sort(filters.all);
    if (player && fits && analysis_start_counters(analysis))
        return player;
    player_destroy(player);
    return NULL;
}

// Static, because a signal handler gets no argument to find them through.
static struct player *volatile playing;
static volatile sig_atomic_t interrupted_by;

static void interrupt(int number)
{
    interrupted_by = number;
    player_interrupt(playing);
}

// A signal that would end a run ends the play, so that the report so far is written. A second one
// ends xtrace at once, which may be waiting for a pipe.
static void play_until_signal(struct player *player, struct stream *stream)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct sigaction once = {.sa_handler = interrupt, .sa_flags = SA_RESTART | SA_RESETHAND};
    struct sigaction before[COUNT_OF(signals)];

    playing = player;
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        sigaction(signals[i], NULL, &before[i]);
        if (before[i].sa_handler != SIG_IGN)
            sigaction(signals[i], &once, NULL);
    }
    stream_expect_all_records(stream);

    struct sink sink = stream_sink(stream);
    player_play(player, &sink);
    message_clear_progress();
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &before[i], NULL);
}

int replay_and_report(struct options *options, struct inventory *inventory)
{
    struct analysis analysis;
    struct player *player = replay_begin(&analysis, options, inventory, options->recording);
    bool good = player && analysis_open(&analysis, 0, player_start_time(player));

    if (good) {
        play_until_signal(player, analysis.stream);
        good = analysis_conclude(&analysis);
        if (analysis.report.undecoded)
            message_warning("no decoder knows %s of the instructions; they are counted, but not "
                            "their registers or accesses",
                            DIGIT_GROUPS(analysis.report.undecoded));
        if (inventory->lacks_masks)
            message_note("%s was made by an xtrace that recorded no masks, so all lanes of its "
                         "masked instructions count as active",
                         options->recording);
        if ((options->calls || dispatcher_names_code(analysis.dispatcher)) &&
            player_may_lack_names(player))
            message_note(
                "the rest of %s was not read, and may have names for the code shown as [jit]",
                options->recording);
        good &= player_conclude(player);
    }
    analysis_finish(&analysis);
    player_destroy(player);
    return good ? W_EXITCODE(EXIT_SUCCESS, interrupted_by) : W_EXITCODE(EXIT_OWN_FAILURE, 0);
}
