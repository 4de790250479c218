#include "valgrind/summary.h"

#include <string.h>

#include "output/columns.h"

// A line has a sum and the two counts that it is made of.
struct layout {
    struct log *log;
    int sum_width, first_width, second_width;
    bool is_wide; // the words after the counts take the room of "cond" and "ind"
};

struct pair {
    uint64_t first, second;
};

static int width_of(uint64_t one, uint64_t other)
{
    return (int)strlen(DIGIT_GROUPS(one > other ? one : other));
}

// Valgrind rounds a half down, where printf rounds it to even.
static double percent(uint64_t part, uint64_t whole)
{
    return 100.0 * (double)part / (double)(whole ? whole : 1) * (1 - 1e-15);
}

static void write_gap(const struct layout *layout)
{
    log_line(layout->log, '=', "%s", "");
}

static void write_count(const struct layout *layout, const char *title, uint64_t count)
{
    log_line(layout->log, '=', "%-15s%*s", title, layout->sum_width, DIGIT_GROUPS(count));
}

static void write_pair(const struct layout *layout, const char *title, struct pair pair,
                       bool of_branches)
{
    log_line(layout->log, '=', "%-15s%*s  (%*s %s + %*s %s)", title, layout->sum_width,
             DIGIT_GROUPS(pair.first + pair.second), layout->first_width, DIGIT_GROUPS(pair.first),
             of_branches       ? "cond"
             : layout->is_wide ? "rd  "
                               : "rd",
             layout->second_width, DIGIT_GROUPS(pair.second), of_branches ? "ind" : "wr");
}

static void write_rates(const struct layout *layout, const char *title, struct pair part,
                        struct pair whole, bool of_branches)
{
    log_line(layout->log, '=', "%-15s%*.1f%% (%*.1f%%   %s+ %*.1f%%  %s)", title, layout->sum_width,
             percent(part.first + part.second, whole.first + whole.second), layout->first_width,
             percent(part.first, whole.first), of_branches || layout->is_wide ? "  " : "",
             layout->second_width, percent(part.second, whole.second), of_branches ? " " : "");
}

static void write_caches(const struct layout *layout, const uint64_t *of)
{
    struct pair data = {of[DR], of[DW]}, first = {of[D1MR], of[D1MW]}, last = {of[DLMR], of[DLMW]};
    struct pair all_last = {of[ILMR] + of[DLMR], of[DLMW]};

    write_count(layout, "I1  misses:", of[I1MR]);
    write_count(layout, "LLi misses:", of[ILMR]);
    log_line(layout->log, '=', "I1  miss rate: %*.2f%%", layout->sum_width,
             percent(of[I1MR], of[IR]));
    log_line(layout->log, '=', "LLi miss rate: %*.2f%%", layout->sum_width,
             percent(of[ILMR], of[IR]));
    write_gap(layout);
    write_pair(layout, layout->is_wide ? "D refs:" : "D   refs:", data, false);
    write_pair(layout, "D1  misses:", first, false);
    write_pair(layout, "LLd misses:", last, false);
    write_rates(layout, "D1  miss rate:", first, data, false);
    write_rates(layout, "LLd miss rate:", last, data, false);
    write_gap(layout);
    write_pair(layout, "LL refs:", (struct pair){of[I1MR] + of[D1MR], of[D1MW]}, false);
    write_pair(layout, "LL misses:", all_last, false);
    write_rates(layout, "LL miss rate:", all_last, (struct pair){of[IR] + of[DR], of[DW]}, false);
}

static void write_branches(const struct layout *layout, const uint64_t *of)
{
    struct pair all = {of[BC], of[BI]}, wrong = {of[BCM], of[BIM]};

    write_gap(layout);
    write_pair(layout, "Branches:", all, true);
    write_pair(layout, "Mispredicts:", wrong, true);
    write_rates(layout, "Mispred rate:", wrong, all, true);
}

static void write_events(struct log *log, const char *title, const struct costs *total)
{
    char *text = NULL;
    size_t size;
    FILE *out = must_have(open_memstream(&text, &size));

    if (total)
        costs_write(out, log->logs->settings, total);
    else
        costs_write_names(out, log->logs->settings);
    fclose(out);
    log_line(log, '=', "%-10s:%s", title, (char *)must_have(text));
    free(text);
}

void summary_write(struct log *log, const struct costs *total)
{
    const struct settings *settings = log->logs->settings;
    const uint64_t *of = total->of;
    struct layout layout = {
        log,
        width_of(of[IR], 0),
        width_of(settings->models.caches ? of[DR] : 0, settings->models.branches ? of[BC] : 0),
        width_of(settings->models.caches ? of[DW] : 0, settings->models.branches ? of[BI] : 0),
        .is_wide = settings->tool == CACHEGRIND,
    };

    if (settings->verbosity < 1)
        return;
    write_gap(&layout);
    if (settings->tool == CALLGRIND) {
        write_events(log, "Events", NULL);
        write_events(log, "Collected", total);
        write_gap(&layout);
    }
    write_count(&layout, layout.is_wide ? "I refs:" : "I   refs:", of[IR]);
    if (settings->models.caches)
        write_caches(&layout, of);
    if (settings->models.branches)
        write_branches(&layout, of);
}
