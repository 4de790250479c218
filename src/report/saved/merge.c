#include "report/saved/merge.h"
#include "report/saved/call_sums.h"
#include "util/message.h"

#include <string.h>

// No function or stack has more costs than the whole tree.
static uint64_t bits_of_calls(const struct call_tree *tree)
{
    uint64_t bits = 0, calls = 0;

    ARRAY_FOR_EACH(function, tree->functions)
        bits |= function->calls;
    for (uint32_t i = 1; i < tree->stacks.count; i++)
        calls += stack_tree_node(&tree->stacks, i)->calls;
    for (size_t cost = 0; cost < tree->stacks.width; cost++) {
        uint64_t total = 0;

        ARRAY_FOR_EACH(function, tree->functions)
            total += function->self[cost];
        bits |= total;
    }
    return bits | calls;
}

static void merge_calls(struct call_tree *sum, const struct call_tree *tree)
{
    calls_add(sum, tree);
    if (sum->is_folded || sum->stacks.count <= MOST_STACKS + 1)
        return;
    message_note(
        "the sum has more than 500,000 distinct call stacks, so recursion is folded in the "
        "stacks; the figures of each function are exact");
    calls_fold_recursion(sum);
}

static bool fits(const struct report *report)
{
    cell_list cells = counts_cells(&report->total);
    uint64_t bits = report->total.instructions | report->stepped | report->undecoded |
                    report->threads | report->processes | report->runs;

    ARRAY_FOR_EACH(cell, cells)
        bits |= cell->value;
    ARRAY_FINISH(cells);
    return (bits | bits_of_calls(&report->calls)) <= INT64_MAX;
}

// A process keeps its arguments if they are the same in every run that has it.
static void merge_part(struct report *sum, enum by_key key, struct part *part)
{
    bool is_new = !report_find_part(sum, key, part->name, part->module);
    struct part *merged = report_part(sum, key, part->name, part->module);
    string_list *kept = &merged->arguments;

    counts_add(&merged->counts, &part->counts);
    counts_finish(&part->counts);
    if (is_new)
        ARRAY_SPLICE(*kept, 0, 0, part->arguments.items, part->arguments.count);
    if (kept->count != part->arguments.count)
        kept->count = 0;
    for (size_t i = 0; i < kept->count; i++) {
        if (strcmp(kept->items[i], part->arguments.items[i]) != 0)
            kept->count = 0;
    }
}

bool merge_reports(struct report *sum, struct report *report)
{
    if (sum->exit.how == EXITED && !sum->exit.number)
        sum->exit = report->exit;
    if (strcmp(sum->engine, report->engine) != 0)
        sum->engine = "mixed";
    sum->complete &= report->complete;
    sum->aslr |= report->aslr;
    conditions_merge(&sum->conditions, &report->conditions);
    sum->stepped += report->stepped;
    sum->undecoded += report->undecoded;
    sum->threads += report->threads;
    sum->processes += report->processes;
    sum->runs += report->runs;
    counts_add(&sum->total, &report->total);
    if (sum->calls.present)
        merge_calls(&sum->calls, &report->calls);

    for (int key = 0; key < BY_KEY_COUNT; key++) {
        ARRAY_FOR_EACH(part, report->by[key].parts)
            merge_part(sum, key, *part);
        // A row now stands for a thread or a process of each run.
        for (size_t i = 0; key >= BY_THREAD && i < sum->by[key].parts.count; i++)
            sum->by[key].parts.items[i]->pid = sum->by[key].parts.items[i]->tid = 0;
    }
    return fits(sum);
}
