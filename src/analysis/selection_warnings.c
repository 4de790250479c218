#include "analysis/selection_warnings.h"

#include <inttypes.h>

#include "output/columns.h"
#include "util/message.h"

static const char *why_unmatched(const struct role_finder *role_finder, size_t glob)
{
    bool has_symbol = role_finder->named & glob_bit(glob);

    if (role_finder->selection->inlined)
        return has_symbol ? "it was never called"
                          : "no symbol has that name, nor any inlined function that ran; "
                            "--by=function --inlined lists those that did";
    return has_symbol ? "it was never called, or was inlined; --inlined finds inlined copies"
                      : "no symbol has that name; --by=function lists those that ran, and "
                        "--inlined finds those that were inlined";
}

// It is an error if no glob has matched, and a warning if only some have.
static bool check_functions(const struct pipeline *pipeline)
{
    const struct role_finder *role_finder = &pipeline->role_finder;
    const struct selection *selection = pipeline->selection;

    for (size_t i = 0; i < selection->functions.count; i++) {
        const char *glob = selection->functions.items[i];
        const char *why = why_unmatched(role_finder, i);

        if (!role_finder->entered)
            message_error("--only-function=%s matched nothing: %s", glob, why);
        else if (!(role_finder->entered & glob_bit(i)) && pipeline->window.phase != WINDOW_PASSED)
            message_warning("--only-function=%s matched nothing: %s", glob, why);
    }
    return !selection->functions.count || role_finder->entered;
}

// It is an error if no window has been reached.
static bool check_windows(const struct pipeline *pipeline)
{
    const window_list *windows = &pipeline->selection->windows;
    uint64_t end = window_position(&pipeline->window);
    bool has_counted = false;

    ARRAY_FOR_EACH(range, *windows)
        has_counted |= range->skip < end;
    if (!has_counted) {
        message_error("no window was reached: %s ended after %" PRIu64
                      " instructions that pass the filters",
                      pipeline->selection->first_thread_only ? "the first thread" : "the run", end);
        return false;
    }
    ARRAY_FOR_EACH(range, *windows) {
        if (range->skip + range->length > end)
            message_warning("window %td has only %" PRIu64 " of its %" PRIu64
                            " instructions: there were %" PRIu64 " in all",
                            range - windows->items, end > range->skip ? end - range->skip : 0,
                            range->length, end);
    }
    return true;
}

static bool check_window(const struct pipeline *pipeline)
{
    const struct selection *selection = pipeline->selection;
    const struct window *window = &pipeline->window;
    uint64_t done = window->length - window->left;

    if (window->phase == WINDOW_PASSED)
        return true;
    if (selection->windows.count)
        return check_windows(pipeline);
    if (selection->skip && (window->phase == WINDOW_AHEAD || !done)) {
        message_error("--skip=%" PRIu64 " leaves nothing to count: the run ended after %" PRIu64
                      " instructions%s",
                      selection->skip, window->phase == WINDOW_AHEAD ? done : selection->skip,
                      selection_has_regions(selection) ||
                              code_filter_is_set(pipeline->planner.filter)
                          ? " that pass the filters"
                          : "");
        return false;
    }
    if (!done && !pipeline->marked && selection->requests > REQUESTS_ON) {
        message_error("nothing was counted: the program made no %s request",
                      selection->requests == REQUESTS_OFF ? "start" : "toggle");
        return false;
    }
    if (!done && selection_has_regions(selection)) {
        message_error("nothing was counted: no instruction in the regions passed all filters");
        return false;
    }
    if (done && selection->limit)
        message_warning("the run ended after %" PRIu64 " of the %" PRIu64
                        " instructions that --limit asks for",
                        done, selection->limit);
    return true;
}

// What was counted may be less, or more, than the user meant.
static void check_extent(const struct pipeline *pipeline)
{
    if (pipeline->role_finder.missed_go_turn)
        message_warning("this recording does not say which goroutine ran, so --only-function is "
                        "not exact; record the program again");
    if (bystanders_did_much(&pipeline->bystanders))
        message_note("--only-function leaves out about %s instructions that other threads or "
                     "goroutines executed while the function ran; if they work for it, name "
                     "their function too, or use --marks",
                     DIGIT_GROUPS(pipeline->bystanders.beside));
    if (pipeline->window.phase == WINDOW_PASSED)
        return;
    if (pipeline->missing_stops)
        message_warning("--marks: no stop mark with the tag 0x%" PRIx32 " followed the last start "
                        "mark, so all was counted from there to the end of its process",
                        pipeline->selection->stop_tag);
    if (pipeline->planner.filter)
        code_filter_warn_of_unmatched(pipeline->planner.filter);
}

bool selection_warn(const struct pipeline *pipeline)
{
    const struct selection *selection = pipeline->selection;

    if (!check_functions(pipeline))
        return false;
    if (selection->marks && !pipeline->marked) {
        message_error("--marks matched nothing: the program passed no mark with the tag 0x%" PRIx32,
                      selection->start_tag);
        return false;
    }
    if (pipeline->role_finder.syncs && role_finder_lack_names(&pipeline->role_finder))
        message_warning("no code that ran has a pthread routine among its symbols; the calls of a "
                        "stripped static program cannot be found");
    check_extent(pipeline);
    return check_window(pipeline);
}
