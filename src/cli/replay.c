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

// A run that was recorded with --inlined is replayed with it, if the format has room for that. The
// recording's filters begin at `given`.
static void keep_inlined(struct options *options, string_list *filters, size_t given)
{
    for (size_t i = given; i < filters->count; i++) {
        if (strcmp(filters->items[i], "--inlined") != 0)
            continue;
        if (options->selection.inlined)
            filters->items[i] = filters->items[--filters->count];
        options->selection.inlined = options->format != FORMAT_CALLGRIND;
        return;
    }
}

// The shapes of the recorded run's caches say nothing about the recording.
static void drop_cache_shapes(string_list *filters, size_t given)
{
    for (size_t i = filters->count; i-- > given;) {
        if (strncmp(filters->items[i], CACHE_SHAPES_FILTER, strlen(CACHE_SHAPES_FILTER)) == 0)
            filters->items[i] = filters->items[--filters->count];
    }
}

static void warn_of_cold_models(const string_list *filters, size_t given)
{
    for (size_t i = given; i < filters->count; i++) {
        if (patterns_match("--only-* --marks* --skip=* --window=*", filters->items[i])) {
            message_warning("the recording lacks what %s left out, so the models have not seen it, "
                            "and miss more or less than they would in a run",
                            filters->items[i]);
            return;
        }
    }
}

static void warn_of_gaps(const string_list *filters, size_t first_recorded)
{
    for (size_t i = first_recorded; i < filters->count; i++) {
        if (!patterns_match("--only-* --marks* --skip=* --window=*", filters->items[i]))
            continue;
        message_warning("the recording was made with %s, so it lacks some calls and returns, and "
                        "the call stacks may be wrong; record the whole run, and filter the replay",
                        filters->items[i]);
        return;
    }
}

// A run's dumps and zeroings are obeyed again, since its recording has what was zeroed too.
static bool keep_requests(struct selection *selection, string_list *filters, size_t given,
                          const char *path)
{
    for (enum requests recorded = REQUESTS_ON; recorded < REQUESTS_COUNT; recorded++) {
        const char *filter = intern_printf("--marks=%s", request_modes[recorded]);

        for (size_t i = given; i < filters->count; i++) {
            if (strcmp(filters->items[i], filter) != 0)
                continue;
            if (selection->marks || (selection->requests && selection->requests != recorded)) {
                message_error("%s was recorded with %s, so no other --marks can be given", path,
                              filter);
                return false;
            }
            for (size_t own = 0; own < given; own++) {
                if (strcmp(filters->items[own], filter) == 0)
                    filters->items[i] = filters->items[--filters->count];
            }
            selection->requests = recorded;
            return true;
        }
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

struct player *replay_begin(struct analysis *analysis, struct options *options,
                            struct inventory *inventory, const char *path)
{
    string_list *filters = &analysis->report.filters;

    analysis_init(analysis, options, inventory);

    size_t given = filters->count;
    struct player *player = player_create(path, inventory, &analysis->report);
    if (player && follows_calls(options))
        warn_of_gaps(filters, given);
    for (size_t i = given; i < filters->count; i++) {
        if (strcmp(filters->items[i], REP_EACH_FILTER) != 0)
            continue;
        if (options->rep_given)
            filters->items[i] = filters->items[--filters->count];
        else
            analysis->rep_each = true;
        break;
    }
    keep_inlined(options, filters, given);
    bool fits = keep_requests(&options->selection, filters, given, path);
    drop_cache_shapes(filters, given);
    if (has_models(&options->models))
        warn_of_cold_models(filters, given);
    string_list_sort(filters);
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
        good &= player_conclude(player);
    }
    analysis_finish(&analysis);
    player_destroy(player);
    return good ? W_EXITCODE(EXIT_SUCCESS, interrupted_by) : W_EXITCODE(EXIT_OWN_FAILURE, 0);
}
