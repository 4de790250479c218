#include "analysis/detail.h"

#include "analysis/wants.h"

bool needs_calls(const struct dispatcher *dispatcher)
{
    return dispatcher_report(dispatcher)->calls.present || dispatcher_wants_stacks(dispatcher);
}

bool calls_need_pipeline(const struct dispatcher *dispatcher, const struct selection *selection)
{
    const struct dispatcher_options *counting = dispatcher_options(dispatcher);
    const struct call_tree *tree = &dispatcher_report(dispatcher)->calls;

    if (dispatcher_wants_stacks(dispatcher))
        return true;
    return tree->present && (tree->columns.count || selection_is_partial(selection) ||
                             code_filter_is_set(counting->filter) || counting->rep_each);
}

static bool calls_need_every_path(const struct dispatcher *dispatcher,
                                  const struct selection *selection)
{
    return calls_need_pipeline(dispatcher, selection) ||
           (dispatcher_report(dispatcher)->calls.present &&
            (selection->inlined || dispatcher_options(dispatcher)->sites));
}

bool needs_marking(const struct dispatcher *dispatcher, const struct selection *selection)
{
    return selection->requests || dispatcher_report(dispatcher)->by[BY_REGION].present;
}

bool listeners_take_records(const struct stream_options *options, const struct selection *selection)
{
    const struct dispatcher_options *counting = dispatcher_options(options->dispatcher);
    uint32_t others_want = dispatcher_wants(options->dispatcher);
    bool some_can = false;

    for (size_t i = 0; i < options->listener_count; i++) {
        if (options->listeners[i].records)
            some_can = true;
        else
            others_want = wants_join(others_want, options->listeners[i].wants);
    }
    return some_can && !(others_want & WANTS_INSTRUCTIONS) && !counting->rep_each &&
           !code_filter_is_set(counting->filter) && !selection_is_partial(selection);
}

bool bare_records_suffice(const struct stream_options *options, const struct selection *selection)
{
    const struct dispatcher *dispatcher = options->dispatcher;

    for (size_t i = 0; i < options->listener_count; i++) {
        if (!options->listeners[i].records)
            return false;
    }
    return listeners_take_records(options, selection) && !dispatcher_wants(dispatcher) &&
           !options->record_sink && !has_models(&dispatcher_options(dispatcher)->models) &&
           !needs_marking(dispatcher, selection) && !needs_calls(dispatcher);
}

// Whether events go to built-in counters alone, which get them all, and in whatever order.
static bool events_are_only_counted(const struct stream_options *options,
                                    const struct selection *selection)
{
    const struct dispatcher *dispatcher = options->dispatcher;
    const struct dispatcher_options *counting = dispatcher_options(dispatcher);

    return !options->record_sink && !options->listener_count &&
           !dispatcher_keeps_insns(dispatcher) && !code_filter_is_set(counting->filter) &&
           !has_models(&counting->models) && !selection_is_partial(selection) &&
           !needs_marking(dispatcher, selection) && !needs_calls(dispatcher);
}

bool spans_suffice(const struct stream_options *options, const struct selection *selection,
                   uint32_t wants)
{
    return (wants & ~WANTS_SYNCS) == (WANTS_READS_AND_WRITES | XTRACE_WANTS_NEW_LINES) &&
           events_are_only_counted(options, selection) && __builtin_cpu_supports("bmi2");
}

bool call_sums_suffice(const struct stream_options *options, const struct selection *selection,
                       uint32_t wants)
{
    return wants == WANTS_SYNCS && events_are_only_counted(options, selection);
}

enum detail detail_for(const struct stream_options *options, const struct selection *selection,
                       uint32_t wants)
{
    if (bare_records_suffice(options, selection))
        return options->record_sink_only ? DETAIL_PATH : DETAIL_PROBES;
    if (spans_suffice(options, selection, wants))
        return DETAIL_PROBES;
    if (options->record_sink || wants & WANTS_ACCESSES)
        return DETAIL_ADDRESSES;
    if (wants & (WANTS_INSTRUCTIONS | WANTS_BRANCHES) || selection_is_partial(selection) ||
        needs_marking(options->dispatcher, selection) ||
        calls_need_every_path(options->dispatcher, selection))
        return DETAIL_PATH;
    return wants || dispatcher_report(options->dispatcher)->calls.present ? DETAIL_PROBES
                                                                          : DETAIL_TALLIES;
}
