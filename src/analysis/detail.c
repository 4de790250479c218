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

enum detail detail_for(const struct stream_options *options, const struct selection *selection,
                       uint32_t wants)
{
    if (options->record_sink || wants & WANTS_ACCESSES)
        return DETAIL_ADDRESSES;
    if (wants & (WANTS_INSTRUCTIONS | WANTS_BRANCHES) || selection_is_partial(selection) ||
        needs_marking(options->dispatcher, selection) ||
        calls_need_every_path(options->dispatcher, selection))
        return DETAIL_PATH;
    return wants || dispatcher_report(options->dispatcher)->calls.present ? DETAIL_PROBES
                                                                          : DETAIL_TALLIES;
}
