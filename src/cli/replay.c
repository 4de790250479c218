#include "cli/replay.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "cli/analysis.h"
#include "decode/patterns.h"
#include "recording/player.h"
#include "report/divergence_formats.h"
#include "report/saved/align.h"
#include "tables/intern.h"
#include "util/message.h"

enum { EXIT_DIFFERENT = 1 };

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
        if (patterns_match("--only-* --marks* --skip=*", filters->items[i])) {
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
        if (!patterns_match("--only-* --marks* --skip=*", filters->items[i]))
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

// Opens the recording, and starts an analysis whose report describes the recorded run. Rounds are
// counted as they were then, unless --rep says otherwise.
static struct player *begin(struct analysis *analysis, struct options *options,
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

static void play(struct player *player, struct stream *stream)
{
    stream_expect_all_records(stream);

    struct sink sink = stream_sink(stream);
    player_play(player, &sink);
    message_clear_progress();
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
    play(player, stream);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &before[i], NULL);
}

int replay_and_report(struct options *options, struct inventory *inventory)
{
    struct analysis analysis;
    struct player *player = begin(&analysis, options, inventory, options->recording);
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

struct recording_pair {
    struct options *options;
    struct inventory *inventory;
    struct saved_report conditions[2]; // with filters and CPU features alone
};

static bool is_comparable(struct analysis *analysis, const char *path)
{
    if (!analysis->report.complete) {
        message_error("%s is incomplete, so it cannot be compared", path);
        return false;
    }
    return analysis_end_counting(analysis);
}

static void keep_conditions(struct saved_report *kept, const char *path,
                            const struct report *report)
{
    kept->path = path;
    kept->report.aslr = report->aslr;
    kept->report.conditions = (struct conditions){.level = report->conditions.level,
                                                  .repeatable = report->conditions.repeatable,
                                                  .seed = report->conditions.seed};
    ARRAY_FOR_EACH(filter, report->filters)
        ARRAY_PUSH(kept->report.filters, *filter);
    ARRAY_FOR_EACH(feature, report->cpu_features)
        ARRAY_PUSH(kept->report.cpu_features, *feature);
}

static bool feed_run(void *user, unsigned run, bool again, const struct listener *listener)
{
    struct recording_pair *pair = user;
    const char *path = pair->options->operands.items[run];
    struct analysis analysis;
    struct player *player = begin(&analysis, pair->options, pair->inventory, path);
    bool good = player;

    if (good) {
        analysis_listen(&analysis, listener, 1);
        play(player, analysis.stream);
        good = player_conclude(player) && (again || is_comparable(&analysis, path));
    }
    if (!again)
        keep_conditions(&pair->conditions[run], path, &analysis.report);
    analysis_finish(&analysis);
    player_destroy(player);
    return good;
}

static bool are_rereadable(const string_list *paths)
{
    ARRAY_FOR_EACH(path, *paths) {
        struct stat file;

        if (!stat(*path, &file) && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode)) {
            message_error("%s is no regular file, and --diff reads a recording twice", *path);
            return false;
        }
    }
    return true;
}

static bool write_divergence(const struct destination *destination,
                             const struct divergence *divergence)
{
    const struct options *options = destination->options;
    struct output *output = destination->files.items[0].output;
    struct text_style style = text_style_for(output_terminal(output), options->top);

    if (options->format == FORMAT_JSON)
        divergence_write_json(output_stream(output), divergence, options->operands.items);
    else
        divergence_write_text(output_stream(output), divergence, options->operands.items, &style);
    return output_commit(output);
}

int diff_recordings(struct options *options, struct inventory *inventory)
{
    struct recording_pair pair = {.options = options, .inventory = inventory};
    struct destination destination = {0};
    struct divergence divergence;
    bool good = are_rereadable(&options->operands) &&
                destination_open(&destination, options, &options->counters, 0) &&
                divergence_find(&divergence, feed_run, &pair);

    if (good) {
        align_reports(&pair.conditions[0], &pair.conditions[1], &(struct misfits){0});
        warn_of_aslr(&pair.conditions[0], &pair.conditions[1]);
        good = write_divergence(&destination, &divergence);
    }
    destination_finish(&destination);
    report_finish(&pair.conditions[0].report);
    report_finish(&pair.conditions[1].report);
    return !good ? EXIT_OWN_FAILURE : divergence.found ? EXIT_DIFFERENT : EXIT_SUCCESS;
}
