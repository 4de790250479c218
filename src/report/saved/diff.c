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

static change_list list_call_changes(const struct call_tree *tree, const struct call_function *old,
                                     const struct call_function *new)
{
    change_list changes = {0};

    for (size_t figure = 0; figure < call_figure_count(tree); figure++) {
        struct change change = {NULL, call_figure_name(tree, figure), call_figure(old, figure),
                                call_figure(new, figure)};

        if (change.old != change.new)
            ARRAY_PUSH(changes, change);
    }
    ARRAY_SORT(changes, compare_changes);
    return changes;
}

change_list diff_changes_of(const struct diff *diff, const struct changed_part *part)
{
    if (part->functions[NEW])
        return list_call_changes(&diff->calls.trees[NEW], part->functions[OLD],
                                 part->functions[NEW]);
    return list_changes(part->counts[OLD], part->counts[NEW]);
}

static void add_if_changed(const struct diff *diff, changed_part_list *parts,
                           const struct changed_part *part)
{
    change_list changes = change_size(&part->lead) ? (change_list){0} : diff_changes_of(diff, part);

    if (change_size(&part->lead) || changes.count)
        ARRAY_PUSH(*parts, *part);
    ARRAY_FINISH(changes);
}

// One of `old` and `new` may be NULL.
static void compare_rows(struct diff *diff, const struct labels *labels, enum by_key key,
                         const struct part *old, const struct part *new)
{
    static const struct counts absent;
    struct part label = labels_shorten(labels, key, new ? new : old);
    struct changed_part part = {
        .label = {.name = label.name, .module = label.module},
        .counts = {old ? &old->counts : &absent, new ? &new->counts : &absent},
    };

    if (counts_are_identical(part.counts[OLD], part.counts[NEW]))
        return;
    part.lead = find_change(part.counts[OLD], part.counts[NEW], diff->lead_metric);
    add_if_changed(diff, &diff->by[key].parts, &part);
}

static void compare_breakdowns(struct diff *diff, const struct report *old,
                               const struct report *new, enum by_key key)
{
    struct labels labels = {0};

    labels_add(&labels, old, key);
    labels_add(&labels, new, key);
    ARRAY_FOR_EACH(part, old->by[key].parts)
        compare_rows(diff, &labels, key, *part,
                     report_find_part(new, key, (*part)->name, (*part)->module));
    ARRAY_FOR_EACH(part, new->by[key].parts) {
        if (!report_find_part(old, key, (*part)->name, (*part)->module))
            compare_rows(diff, &labels, key, NULL, *part);
    }
    ARRAY_SORT(diff->by[key].parts, compare_parts);
    labels_finish(&labels);
}

static void compare_called(struct diff *diff)
{
    const struct call_tree *old = &diff->calls.trees[OLD], *new = &diff->calls.trees[NEW];
    struct labels labels = {0};

    labels_add_calls(&labels, new);
    for (size_t i = 0; i < new->functions.count; i++) {
        const struct call_function *was = &old->functions.items[i], *is = &new->functions.items[i];
        struct changed_part part = {
            .label = labels_shorten_call(&labels, is),
            .lead = {NULL, call_figure_name(new, FIGURE_INCLUSIVE), was->inclusive[0],
                     is->inclusive[0]},
            .functions = {was, is},
        };

        add_if_changed(diff, &diff->called, &part);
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

void diff_finish(struct diff *diff)
{
    for (int key = 0; key < BY_KEY_COUNT; key++)
        ARRAY_FINISH(diff->by[key].parts);
    ARRAY_FINISH(diff->called);
    call_diff_finish(&diff->calls);
    ARRAY_FINISH(diff->changes);
    ARRAY_FINISH(diff->counters);
}
