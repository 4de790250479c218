#include "report/saved/merge.h"

#include <string.h>

static bool fits(const struct report *report)
{
    cell_list cells = counts_cells(&report->total);
    uint64_t bits = report->total.instructions | report->stepped | report->undecoded |
                    report->threads | report->processes | report->runs;

    ARRAY_FOR_EACH(cell, cells)
        bits |= cell->value;
    ARRAY_FINISH(cells);
    return bits <= INT64_MAX;
}

bool merge_reports(struct report *sum, const struct report *report)
{
    if (sum->exit.how == EXITED && !sum->exit.number)
        sum->exit = report->exit;
    if (strcmp(sum->engine, report->engine) != 0)
        sum->engine = "mixed";
    sum->complete &= report->complete;
    sum->aslr |= report->aslr;
    sum->stepped += report->stepped;
    sum->undecoded += report->undecoded;
    sum->threads += report->threads;
    sum->processes += report->processes;
    sum->runs += report->runs;
    counts_add(&sum->total, &report->total);

    for (int key = 0; key < BY_KEY_COUNT; key++) {
        ARRAY_FOR_EACH(part, report->by[key].parts)
            counts_add(&report_part(sum, key, (*part)->name, (*part)->module)->counts,
                       &(*part)->counts);
        // A row now stands for a thread or a process of each run.
        for (size_t i = 0; key >= BY_THREAD && i < sum->by[key].parts.count; i++)
            sum->by[key].parts.items[i]->pid = sum->by[key].parts.items[i]->tid = 0;
    }
    return fits(sum);
}
