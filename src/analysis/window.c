#include "analysis/window.h"

struct window window_at(uint64_t start, const struct selection *selection)
{
    struct window_range only = {selection->skip, selection->limit ? selection->limit : UINT64_MAX};
    window_list ranges = selection->windows.count ? selection->windows : (window_list){&only, 1, 1};
    struct window window = {WINDOW_PASSED, start, .length = UINT64_MAX};

    ARRAY_FOR_EACH(range, ranges) {
        bool holds = window_range_holds(*range, start);

        if (!holds && range->skip < start)
            continue;

        uint64_t to_edge = holds ? range->length - (start - range->skip) : range->skip - start;
        if (to_edge < window.length)
            window.length = to_edge;
        if (window.phase != WINDOW_OPEN)
            window.phase = holds ? WINDOW_OPEN : WINDOW_AHEAD;
    }
    window.left = window.length;
    return window;
}
