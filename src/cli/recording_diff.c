#include "cli/recording_diff.h"

#include <sys/stat.h>

#include "cli/replay.h"
#include "recording/leaks/leak_search.h"
#include "recording/player.h"
#include "report/divergence_formats.h"
#include "report/leak_formats.h"
#include "report/saved/align.h"
#include "tables/intern.h"
#include "util/message.h"

enum { EXIT_DIFFERENT = 1 };

struct recording_set {
    struct options *options;
    struct inventory *inventory;     // NULL if each reading is to have its own, and free it
    struct saved_report *conditions; // of each recording: its filters and CPU features alone
};

struct open_run {
    struct recording_set *set;
    size_t number;
    bool again;
    struct inventory own_inventory;
    struct analysis analysis;
    struct player *player;
    struct sink sink;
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
        ARRAY_PUSH(kept->report.filters, intern(*filter));
    ARRAY_FOR_EACH(feature, report->cpu_features)
        ARRAY_PUSH(kept->report.cpu_features, intern(*feature));
}

static bool close_run(struct open_run *run)
{
    struct options *options = run->set->options;
    const char *path = options->operands.items[run->number];

    message_clear_progress();

    bool good = run->player && player_conclude(run->player) &&
                (run->again || is_comparable(&run->analysis, path));

    if (!run->again)
        keep_conditions(&run->set->conditions[run->number], path, &run->analysis.report);
    if (good && !run->again && run->own_inventory.lacks_masks)
        message_note("%s was made by an xtrace that recorded no masks, so they are not compared",
                     path);
    analysis_finish(&run->analysis);
    player_destroy(run->player);
    code_filter_forget_answers(&options->filter);
    player_release_inventory(&run->own_inventory);
    free(run);
    return good;
}

static struct open_run *open_run(void *user, size_t number, bool again,
                                 const struct listener *listener)
{
    struct recording_set *set = user;
    struct open_run *run = xcalloc(1, sizeof *run);

    run->set = set;
    run->number = number;
    run->again = again;
    run->player = replay_begin(&run->analysis, set->options,
                               set->inventory ? set->inventory : &run->own_inventory,
                               set->options->operands.items[number]);
    if (!run->player) {
        close_run(run);
        return NULL;
    }
    analysis_listen(&run->analysis, listener, 1);
    stream_expect_all_records(run->analysis.stream);
    run->sink = stream_sink(run->analysis.stream);
    return run;
}

static bool advance_run(struct open_run *run)
{
    return player_advance(run->player, &run->sink);
}

static bool feed_run(void *user, unsigned number, bool again, const struct listener *listener)
{
    struct open_run *run = open_run(user, number, again, listener);

    if (run)
        player_play(run->player, &run->sink);
    return run && close_run(run);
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

static void warn_of_conditions(struct recording_set *set)
{
    struct misfits warned = {0};
    size_t random = 1; // a recording with random addresses, if there is one

    for (size_t i = 1; i < set->options->operands.count; i++) {
        align_reports(&set->conditions[0], &set->conditions[i], &warned);
        if (set->conditions[i].report.aslr)
            random = i;
    }
    warn_of_aslr(&set->conditions[0], &set->conditions[random]);
}

static int commit(struct output *output, bool are_different)
{
    return !output_commit(output) ? EXIT_OWN_FAILURE
           : are_different        ? EXIT_DIFFERENT
                                  : EXIT_SUCCESS;
}

static int find_first(struct recording_set *set, struct output *output,
                      const struct text_style *style)
{
    const char *const *paths = set->options->operands.items;
    struct divergence divergence;

    if (!divergence_find(&divergence, feed_run, set))
        return EXIT_OWN_FAILURE;
    warn_of_conditions(set);
    if (set->options->format == FORMAT_JSON)
        divergence_write_json(output_text(output), &divergence, paths);
    else
        divergence_write_text(output_text(output), &divergence, paths, style);
    return commit(output, divergence.found);
}

static int find_all(struct recording_set *set, struct output *output,
                    const struct text_style *style)
{
    const string_list *paths = &set->options->operands;
    struct run_supply supply = {set, paths->count, open_run, advance_run, close_run};
    struct leaks leaks = {.inlined = set->options->selection.inlined};
    int status = EXIT_OWN_FAILURE;

    if (leak_search(&leaks, &supply)) {
        warn_of_conditions(set);
        if (set->options->format == FORMAT_JSON)
            leaks_write_json(output_text(output), &leaks, paths);
        else
            leaks_write_text(output_text(output), &leaks, paths, style);
        status = commit(output, leaks.sites.count);
    }
    leaks_finish(&leaks);
    return status;
}

int diff_recordings(struct options *options, struct inventory *inventory)
{
    struct recording_set set = {options, options->all ? NULL : inventory,
                                xcalloc(options->operands.count, sizeof *set.conditions)};
    struct destination destination = {0};
    int status = EXIT_OWN_FAILURE;

    if (are_rereadable(&options->operands) &&
        destination_open(&destination, options, &options->counters, 0)) {
        struct output *output = destination.files.items[0].output;
        struct text_style style = text_style_for(output_terminal(output), options->top);

        status = options->all ? find_all(&set, output, &style) : find_first(&set, output, &style);
    }
    destination_finish(&destination);
    for (size_t i = 0; i < options->operands.count; i++)
        report_finish(&set.conditions[i].report);
    free(set.conditions);
    return status;
}
