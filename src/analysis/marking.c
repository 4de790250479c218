#include "analysis/marking.h"

#include "analysis/pipeline.h"
#include "util/message.h"

struct marking *marking_create(struct pipeline *pipeline, const struct map *positions,
                               struct stack_tree *stacks)
{
    struct dispatcher *dispatcher = pipeline->batch.dispatcher;
    struct report *report = dispatcher_report(dispatcher);
    struct marking marking = {
        .pipeline = pipeline,
        .positions = positions,
        .by_region = report->by[BY_REGION].present,
        .periods = {dispatcher, &pipeline->piece_counts, .savepoint = {report, .stacks = stacks}},
    };

    return xmemdup(&marking, sizeof marking);
}

void marking_destroy(struct marking *marking)
{
    if (!marking)
        return;
    period_finish(&marking->periods, &marking->whole_run);
    MAP_FOR_EACH(entry, &marking->process_periods)
        period_finish(&marking->periods, entry->value);
    map_finish_and_free(&marking->process_periods);
    periods_finish(&marking->periods);
    region_names_finish(&marking->names);
    free(marking);
}

static struct period *period_of(struct marking *marking, const struct thread_position *position)
{
    uint32_t number = position->counts.thread->process->number;

    if (!marking->pipeline->selection->requests)
        return &marking->whole_run;
    if (!map_get(&marking->process_periods, number))
        map_put(&marking->process_periods, number, xcalloc(1, sizeof(struct period)));
    return map_get(&marking->process_periods, number);
}

struct thread_counts *marking_turn_to(struct marking *marking,
                                      const struct thread_position *position)
{
    struct period *period = period_of(marking, position);
    struct thread_counts *counts = period_turn_to(
        &marking->periods, period, position->nesting.region, position->counts.thread);

    if (marking->pipeline->selection->requests && position_is_marked(position))
        period_note_use(&marking->periods, period);
    return counts;
}

static bool starts_paused(const struct marking *marking)
{
    return marking->pipeline->selection->requests == REQUESTS_PAUSED;
}

// Callgrind forgets all threads' toggles and empties the caches whenever it starts or stops.
static void switch_counting(struct marking *marking, struct process_position *process, bool on,
                            bool is_callgrinds)
{
    if (process->unmarked != on)
        return;
    process->unmarked = !on;
    marking->pipeline->marked |= on && !starts_paused(marking);
    MAP_FOR_EACH(entry, marking->positions) {
        struct thread_position *position = entry->value;

        if (!is_callgrinds || position->process != process)
            continue;
        position->is_paused = starts_paused(marking);
        if (position->core)
            core_model_empty_caches(position->core, marking->pipeline->planner.models);
    }
}

static void obey_request(struct marking *marking, const struct mark *mark,
                         struct thread_position *position)
{
    switch (mark->kind) {
    case MARK_DUMP:
        period_dump(&marking->periods, period_of(marking, position), region_row_name(mark->text));
        marking->has_met_region = true;
        break;
    case MARK_ZERO:
        period_zero(&marking->periods, period_of(marking, position));
        break;
    case MARK_TOGGLE:
        position->is_paused = !position->is_paused;
        marking->pipeline->marked |= starts_paused(marking);
        break;
    case MARK_START:
    case MARK_STOP:
        switch_counting(marking, position->process, mark->kind == MARK_START, true);
        break;
    default:
        switch_counting(marking, position->process, mark->kind == MARK_CACHEGRIND_START, false);
    }
}

static void obey_region_mark(struct marking *marking, const struct mark *mark,
                             struct thread_position *position)
{
    marking->has_met_region = true;
    if (mark->kind == MARK_END)
        nesting_end(&position->nesting, &marking->names);
    else if (nesting_begin(&position->nesting, &marking->names, mark->text) &&
             !mark->is_outside_window)
        period_count_entry(&marking->periods, period_of(marking, position),
                           position->nesting.region);
}

static void start_thread(const struct marking *marking, struct thread_position *position,
                         const struct thread_position *parent)
{
    bool is_forked = parent && parent->process != position->process;

    position->is_paused = is_forked ? parent->is_paused : starts_paused(marking);
    if (is_forked)
        position->nesting = nesting_inherit(&parent->nesting);
}

// To Callgrind, a new image is a new run.
static void begin_image(const struct marking *marking, struct thread_position *position)
{
    enum requests requests = marking->pipeline->selection->requests;

    position->nesting = nesting_inherit(&position->nesting);
    position->is_paused = starts_paused(marking);
    if (requests)
        position->process->unmarked = requests == REQUESTS_OFF;
}

void marking_notice(struct marking *marking, const struct notice *notice,
                    struct thread_position *position, const struct thread_position *parent)
{
    bool is_mark = notice->kind == NOTICE_MARK;

    // The program is being let go, and how far it has got is a matter of chance.
    if (marking->pipeline->window.phase == WINDOW_PASSED)
        return;
    if (notice->kind == NOTICE_THREAD_START)
        start_thread(marking, position, parent);
    else if (notice->kind == NOTICE_EXEC)
        begin_image(marking, position);
    else if (notice->kind == NOTICE_THREAD_END && !notice->lives_on)
        nesting_check_end(&position->nesting, &marking->names);
    else if (is_mark && notice->mark.kind <= MARK_END && marking->by_region)
        obey_region_mark(marking, &notice->mark, position);
    else if (is_mark && notice->mark.kind > MARK_END && marking->pipeline->selection->requests)
        obey_request(marking, &notice->mark, position);
}

void marking_conclude(struct marking *marking)
{
    period_dump(&marking->periods, &marking->whole_run, NULL);
    MAP_FOR_EACH(entry, &marking->process_periods)
        period_dump(&marking->periods, entry->value, NULL);
    if (marking->by_region && !marking->has_met_region)
        message_warning("--by=region: the program passed no XTRACE_BEGIN%s",
                        marking->pipeline->selection->requests ? ", and asked for no dump" : "");
}

void marking_answer(struct client_request *request)
{
    if (request->words[0] == REQUEST_RUNNING_ON_VALGRIND)
        request->answer = 1;
    else if (request->words[0] >= REQUEST_DUMP && request->words[0] <= REQUEST_STOP)
        request->answer = 0;
}
