#include "report/saved/diff.h"

#include <string.h>

#include "report/call_figures.h"
#include "report/labels.h"
#include "tables/intern.h"

uint64_t change_size(const struct change *change)
{
    return change->new > change->old ? change->new - change->old : change->old - change->new;
}

// Growth comes before a fall of the same size.
static int compare_sizes(const struct change *left, const struct change *right)
{
    if (change_size(left) != change_size(right))
        return change_size(left) > change_size(right) ? -1 : 1;
    return (right->new > right->old) - (left->new > left->old);
}

static int compare_changes(const void *left_pointer, const void *right_pointer)
{
    const struct change *left = left_pointer, *right = right_pointer;
    int order = compare_sizes(left, right);

    return order ? order : strcmp(left->metric, right->metric);
}

static int compare_metrics(const void *left, const void *right)
{
    return strcmp(((const struct change *)left)->metric, ((const struct change *)right)->metric);
}

static int compare_parts(const void *left_pointer, const void *right_pointer)
{
    const struct changed_part *left = left_pointer, *right = right_pointer;
    int order = compare_sizes(&left->lead, &right->lead);

    order = order ? order : strverscmp(left->label.name, right->label.name);
    return order ? order : strcmp(left->label.module, right->label.module);
}

static void add_side(change_list *sides, const struct counts *counts, bool new)
{
    cell_list cells = counts_cells(counts);

    ARRAY_PUSH(*sides, (struct change){NULL, intern("instructions"), new ? 0 : counts->instructions,
                                       new ? counts->instructions : 0});
    ARRAY_PUSH(*sides, (struct change){NULL, intern("entries"), new ? 0 : counts->entries,
                                       new ? counts->entries : 0});
    ARRAY_FOR_EACH(cell, cells) {
        if (cell->column->kind == XTRACE_TEXT || !cell->value)
            continue;

        char *path = cell_path(cell);
        ARRAY_PUSH(*sides, (struct change){cell->counter, intern(path), new ? 0 : cell->value,
                                           new ? cell->value : 0});
        free(path);
    }
    ARRAY_FINISH(cells);
}

static change_list list_changes(const struct counts *old, const struct counts *new)
{
    change_list sides = {0}, changes = {0};

    add_side(&sides, old, false);
    add_side(&sides, new, true);
    ARRAY_SORT(sides, compare_metrics);
    for (size_t i = 0; i < sides.count;) {
        struct change change = sides.items[i++];

        for (; i < sides.count && sides.items[i].metric == change.metric; i++) {
            change.old += sides.items[i].old;
            change.new += sides.items[i].new;
        }
        if (change.old != change.new)
            ARRAY_PUSH(changes, change);
    }
    ARRAY_FINISH(sides);
    ARRAY_SORT(changes, compare_changes);
    return changes;
}

static struct change find_change(const struct counts *old, const struct counts *new,
                                 const char *metric)
{
    struct change change = {.metric = metric};

    counts_find(old, metric, &change.old);
    counts_find(new, metric, &change.new);
    return change;
}

// Copies the parts. `other` gets an empty one for each, so that the two stay in step.
static void copy_parts(struct report *copy, struct report *other, const struct report *report,
                       enum by_key key)
{
    ARRAY_FOR_EACH(part, report->by[key].parts) {
        const char *name = (*part)->name, *module = (*part)->module;

        counts_add(&report_part(copy, key, name, module)->counts, &(*part)->counts);
        report_part(other, key, name, module);
    }
}

static void compare_breakdowns(struct diff *diff, const struct report *old,
                               const struct report *new, enum by_key key)
{
    struct report before, after;
    struct labels labels = {0};

    report_init(&before, &diff->counters);
    report_init(&after, &diff->counters);
    copy_parts(&before, &after, old, key);
    copy_parts(&after, &before, new, key);
    labels_add(&labels, &after, key);
    for (size_t i = 0; i < before.by[key].parts.count; i++) {
        const struct part *was = before.by[key].parts.items[i], *is = after.by[key].parts.items[i];
        struct changed_part part = {
            .label = labels_shorten(&labels, key, is),
            .changes = list_changes(&was->counts, &is->counts),
        };

        if (part.changes.count) {
            part.lead = find_change(&was->counts, &is->counts, diff->lead_metric);
            ARRAY_PUSH(diff->by[key].parts, part);
        }
    }
    ARRAY_SORT(diff->by[key].parts, compare_parts);
    labels_finish(&labels);
    report_finish(&before);
    report_finish(&after);
}

static void compare_called(struct diff *diff)
{
    const struct call_tree *old = &diff->calls.trees[OLD], *new = &diff->calls.trees[NEW];
    struct labels labels = {0};

    labels_add_calls(&labels, new);
    for (size_t i = 0; i < new->functions.count; i++) {
        const struct call_function *was = &old->functions.items[i], *is = &new->functions.items[i];
        struct changed_part part = {.label = labels_shorten_call(&labels, is)};

        for (size_t figure = 0; figure < call_figure_count(new); figure++) {
            struct change change = {NULL, call_figure_name(new, figure), call_figure(was, figure),
                                    call_figure(is, figure)};

            if (figure == FIGURE_INCLUSIVE)
                part.lead = change;
            if (change.old != change.new)
                ARRAY_PUSH(part.changes, change);
        }
        ARRAY_SORT(part.changes, compare_changes);
        if (part.changes.count)
            ARRAY_PUSH(diff->called, part);
    }
    ARRAY_SORT(diff->called, compare_parts);
    labels_finish(&labels);
}

void diff_init(struct diff *diff, const struct report *old, const struct report *new,
               const char *lead_metric)
{
    uint64_t value;

    *diff = (struct diff){
        .instructions = find_change(&old->total, &new->total, "instructions"),
        .changes = list_changes(&old->total, &new->total),
        .lead_metric = lead_metric && counts_find(&new->total, lead_metric, &value)
                           ? lead_metric
                           : "instructions",
    };
    ARRAY_FOR_EACH(counter, old->counters)
        ARRAY_PUSH(diff->counters, *counter);
    for (int key = 0; key < BY_KEY_COUNT; key++) {
        diff->by[key].present = old->by[key].present;
        compare_breakdowns(diff, old, new, key);
    }
    call_diff_init(&diff->calls, &old->calls, &new->calls);
    compare_called(diff);
}

static void finish_parts(changed_part_list *parts)
{
    ARRAY_FOR_EACH(part, *parts)
        ARRAY_FINISH(part->changes);
    ARRAY_FINISH(*parts);
}

void diff_finish(struct diff *diff)
{
    for (int key = 0; key < BY_KEY_COUNT; key++)
        finish_parts(&diff->by[key].parts);
    finish_parts(&diff->called);
    call_diff_finish(&diff->calls);
    ARRAY_FINISH(diff->changes);
    ARRAY_FINISH(diff->counters);
}
