#include "report/call_figures.h"

#include "tables/intern.h"

enum { FIRST_COLUMN_FIGURE = FIGURE_CALLS + 1 };

size_t call_figure_count(const struct call_tree *tree)
{
    return FIRST_COLUMN_FIGURE + 2 * tree->columns.count;
}

const char *call_figure_name(const struct call_tree *tree, size_t figure)
{
    static const char *const names[] = {"inclusive", "instructions", "calls"};

    if (figure < FIRST_COLUMN_FIGURE)
        return intern(names[figure]);
    figure -= FIRST_COLUMN_FIGURE;

    const char *metric = tree->columns.items[figure / 2].metric;
    return figure % 2 ? metric : intern_printf("inclusive.%s", metric);
}

uint64_t call_figure(const struct call_function *function, size_t figure)
{
    if (figure == FIGURE_CALLS)
        return function->calls;
    if (figure > FIGURE_CALLS)
        figure--;
    return (figure % 2 ? function->self : function->inclusive)[figure / 2];
}
