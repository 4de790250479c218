#include "report/saved/diff_formats.h"

#include <inttypes.h>
#include <string.h>

#include "report/csv.h"
#include "report/json.h"
#include "report/saved/call_paths.h"
#include "report/text.h"
#include "tables/intern.h"
#include "util/escape.h"

static int64_t signed_size(const struct change *change)
{
    return (int64_t)(change->new - change->old);
}

static void add_heading(struct columns *columns, const char *subject)
{
    columns_new_line(columns);
    columns_right(columns, INK_FAINT, "old");
    columns_right(columns, INK_FAINT, "new");
    columns_right(columns, INK_FAINT, "change");
    columns_right(columns, INK_FAINT, "%s", "");
    columns_left(columns, INK_FAINT, "%s", subject);
}

// All but the last cell, which says what changed.
static void add_change(struct columns *columns, const struct change *change)
{
    bool grew = change->new > change->old;
    enum ink ink = grew ? INK_BAD : INK_GOOD;
    double percent = change->old ? 100.0 * (double)change_size(change) / (double)change->old : 0;
    char sign = grew ? '+' : '-';

    columns_new_line(columns);
    columns_count(columns, INK_PLAIN, change->old);
    columns_count(columns, INK_PLAIN, change->new);
    if (change->old == change->new) {
        columns_count(columns, INK_PLAIN, 0);
        columns_right(columns, INK_PLAIN, "%s", "");
        return;
    }
    columns_right(columns, ink, "%c%s", sign, DIGIT_GROUPS(change_size(change)));
    if (!change->old)
        columns_right(columns, ink, "new");
    else if (percent < 0.005)
        columns_right(columns, ink, "<0.01%%");
    else
        columns_right(columns, ink, "%c%.2f%%", sign, percent);
}

// Whether a table that has a heading may take another row; counts the row if not.
static bool has_room(const struct columns *columns, const struct text_style *style, size_t *rest)
{
    bool room = !style->top || columns->lines.count <= style->top;

    *rest += !room;
    return room;
}

static void write_section(FILE *out, const struct text_style *style, const char *title,
                          const char *summary, struct columns *columns, size_t rest)
{
    bool changed = columns->lines.count > 1;

    text_title_write(out, style, title, changed ? summary : "no change");
    if (changed)
        fputc('\n', out);
    else
        columns_discard(columns);
    columns_write(columns, out, style);
    columns_write_rest(out, style, rest);
}

static void write_parts(FILE *out, const char *title, const changed_part_list *parts,
                        enum by_key key, const struct text_style *style)
{
    struct columns columns = {0};
    size_t rest = 0;

    add_heading(&columns, by_key_names[key]);
    ARRAY_FOR_EACH(part, *parts) {
        if (change_size(&part->lead) && has_room(&columns, style, &rest)) {
            add_change(&columns, &part->lead);
            text_add_part(&columns, key, &part->label);
        }
    }
    write_section(out, style, title, NULL, &columns, rest);
}

static struct change change_of_stack(const struct call_diff *calls, uint32_t stack)
{
    return (struct change){NULL, "inclusive", call_diff_inclusive(calls, OLD, stack),
                           call_diff_inclusive(calls, NEW, stack)};
}

static struct change change_of_calls(const struct call_diff *calls, uint32_t stack)
{
    return (struct change){NULL, "calls", stack_tree_node(&calls->trees[OLD].stacks, stack)->calls,
                           stack_tree_node(&calls->trees[NEW].stacks, stack)->calls};
}

static void write_paths(FILE *out, const char *title, const struct call_diff *calls,
                        const struct changed_paths *paths, const struct text_style *style)
{
    if (paths->count)
        text_title_write(out, style, title,
                         calls->trees[NEW].is_folded ? "with recursion folded" : NULL);
    for (size_t i = 0; i < text_rows_shown(style, paths->count); i++) {
        struct change costs = change_of_stack(calls, paths->stacks[i]),
                      entries = change_of_calls(calls, paths->stacks[i]);
        call_path path = call_path_of(&calls->trees[NEW], paths->stacks[i]);
        bool grew = costs.new > costs.old;
        char *size = xasprintf("%c%s", grew ? '+' : '-', DIGIT_GROUPS(change_size(&costs)));

        fputs("\n  ", out);
        text_put(out, style, grew ? INK_BAD : INK_GOOD, size);
        fprintf(out, ", from %s to %s", DIGIT_GROUPS(costs.old), DIGIT_GROUPS(costs.new));
        if (change_size(&entries))
            fprintf(out, "; calls from %s to %s", DIGIT_GROUPS(entries.old),
                    DIGIT_GROUPS(entries.new));
        fputc('\n', out);
        call_path_write(out, &path, style);
        free(size);
        ARRAY_FINISH(path);
    }
}

static void write_counter(FILE *out, const struct diff *diff, const struct xtrace_counter *counter,
                          const struct text_style *style)
{
    struct columns columns = {0};
    size_t rest = 0;

    add_heading(&columns, "metric");
    ARRAY_FOR_EACH(change, diff->changes) {
        if (change->counter == counter->name && has_room(&columns, style, &rest)) {
            add_change(&columns, change);
            columns_left(&columns, INK_PLAIN, "%s", change->metric);
        }
    }
    write_section(out, style, counter->name, counter->summary, &columns, rest);
}

void diff_write_text(FILE *out, const struct diff *diff, const struct text_style *style)
{
    char *paths = xasprintf("from %s to %s", diff->old_path, diff->new_path);
    struct columns columns = {0};

    add_heading(&columns, "");
    add_change(&columns, &diff->instructions);
    columns_left(&columns, INK_STRONG, "instructions");
    write_section(out, style, "xtrace", paths, &columns, 0);
    free(paths);
    write_paths(out, "call paths that grew", &diff->calls, &diff->calls.grew, style);
    write_paths(out, "call paths that shrank", &diff->calls, &diff->calls.shrank, style);
    if (diff->calls.present)
        write_parts(out, "inclusive instructions by function", &diff->called, BY_FUNCTION, style);

    for (int key = 0; key < BY_KEY_COUNT; key++) {
        if (diff->by[key].present)
            write_parts(out, intern_printf("%s by %s", diff->lead_metric, by_key_names[key]),
                        &diff->by[key].parts, key, style);
    }
    ARRAY_FOR_EACH(counter, diff->counters)
        write_counter(out, diff, *counter, style);
}

static json_t *describe_changes(const change_list *changes)
{
    json_t *array = must_have(json_array());

    ARRAY_FOR_EACH(change, *changes) {
        json_array_append_new(
            array, must_have(json_pack("{so sI sI sI}", "metric", json_text(change->metric), "old",
                                       (json_int_t)change->old, "new", (json_int_t)change->new,
                                       "change", (json_int_t)signed_size(change))));
    }
    return array;
}

// The caller finishes the array.
static change_list changes_of_path(const struct call_diff *calls, uint32_t stack)
{
    struct change entries = change_of_calls(calls, stack);
    change_list changes = {0};

    ARRAY_PUSH(changes, change_of_stack(calls, stack));
    if (change_size(&entries))
        ARRAY_PUSH(changes, entries);
    return changes;
}

static json_t *describe_paths(const struct call_diff *calls, const struct changed_paths *paths)
{
    json_t *array = must_have(json_array());

    for (size_t i = 0; i < paths->count; i++) {
        call_path path = call_path_of(&calls->trees[NEW], paths->stacks[i]);
        change_list changes = changes_of_path(calls, paths->stacks[i]);
        json_t *steps = must_have(json_array());

        ARRAY_FOR_EACH(step, path)
            json_array_append_new(
                steps, must_have(json_pack("{so so sI}", "name", json_text(step->function->name),
                                           "module", json_text(step->function->module), "frames",
                                           (json_int_t)step->frames)));
        json_array_append_new(array, must_have(json_pack("{so so}", "path", steps, "changes",
                                                         describe_changes(&changes))));
        ARRAY_FINISH(changes);
        ARRAY_FINISH(path);
    }
    return array;
}

struct indented_output {
    FILE *out;
    int indent;
};

static int write_indented(const char *json, size_t size, void *user)
{
    const struct indented_output *output = user;
    const char *end = json + size, *newline;

    for (; (newline = memchr(json, '\n', end - json)); json = newline + 1) {
        fwrite(json, 1, newline - json, output->out);
        fprintf(output->out, "\n%*s", output->indent, "");
    }
    fwrite(json, 1, end - json, output->out);
    return 0;
}

// Takes over `value`.
static void write_value(FILE *out, json_t *value, int indent)
{
    if (json_dump_callback(must_have(value), write_indented, &(struct indented_output){out, indent},
                           JSON_INDENT(2) | JSON_ENCODE_ANY))
        must_have(NULL);
    json_decref(value);
}

// Takes over `value`. Another member must follow.
static void write_member(FILE *out, const char *key, json_t *value, int indent)
{
    fprintf(out, "%*s\"%s\": ", indent, "", key);
    write_value(out, value, indent);
    fputs(",\n", out);
}

// A part at a time: as one tree, a large program's would take gigabytes.
static void write_json_parts(FILE *out, const struct diff *diff, const char *key,
                             const changed_part_list *parts)
{
    fprintf(out, "    \"%s\": [", key);
    ARRAY_FOR_EACH(part, *parts) {
        change_list changes = diff_changes_of(diff, part);

        fputs(part == parts->items ? "\n      " : ",\n      ", out);
        write_value(out,
                    json_pack("{so so so}", "name", json_text(part->label.name), "module",
                              json_text(part->label.module), "changes", describe_changes(&changes)),
                    6);
        ARRAY_FINISH(changes);
    }
    fputs(parts->count ? "\n    ]" : "]", out);
}

static void write_json_calls(FILE *out, const struct diff *diff)
{
    const struct call_diff *calls = &diff->calls;

    fputs(",\n  \"calls\": {\n", out);
    write_member(out, "folded", json_boolean(calls->trees[NEW].is_folded), 4);
    write_member(out, "grew", describe_paths(calls, &calls->grew), 4);
    write_member(out, "shrank", describe_paths(calls, &calls->shrank), 4);
    write_json_parts(out, diff, "functions", &diff->called);
    fputs("\n  }", out);
}

void diff_write_json(FILE *out, const struct diff *diff)
{
    bool any = false;

    fputs("{\n", out);
    write_member(out, "format", json_string("xtrace-diff"), 2);
    write_member(out, "version", json_integer(1), 2);
    write_member(out, "old", json_text(diff->old_path), 2);
    write_member(out, "new", json_text(diff->new_path), 2);
    write_member(out, "changes", describe_changes(&diff->changes), 2);
    fputs("  \"by\": {", out);
    for (int key = 0; key < BY_KEY_COUNT; key++) {
        if (!diff->by[key].present)
            continue;
        fputs(any ? ",\n" : "\n", out);
        write_json_parts(out, diff, by_key_names[key], &diff->by[key].parts);
        any = true;
    }
    fputs(any ? "\n  }" : "}", out);
    if (diff->calls.present)
        write_json_calls(out, diff);
    fputs("\n}\n", out);
}

static void write_csv_lines(FILE *out, const char *by, const struct part *part,
                            const change_list *changes)
{
    ARRAY_FOR_EACH(change, *changes) {
        csv_part_write(out, by, part);
        csv_text_write(out, change->metric);
        fprintf(out, ",%" PRIu64 ",%" PRIu64 ",%" PRId64 "\n", change->old, change->new,
                signed_size(change));
    }
}

static void write_csv_parts(FILE *out, const struct diff *diff, const char *by,
                            const changed_part_list *parts)
{
    ARRAY_FOR_EACH(part, *parts) {
        change_list changes = diff_changes_of(diff, part);

        write_csv_lines(out, by, &part->label, &changes);
        ARRAY_FINISH(changes);
    }
}

static void write_csv_paths(FILE *out, const struct call_diff *calls,
                            const struct changed_paths *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        call_path path = call_path_of(&calls->trees[NEW], paths->stacks[i]);
        change_list changes = changes_of_path(calls, paths->stacks[i]);
        char *name = call_path_text(&path);

        write_csv_lines(out, "path", &(struct part){.name = name, .module = ""}, &changes);
        free(name);
        ARRAY_FINISH(changes);
        ARRAY_FINISH(path);
    }
}

void diff_write_csv(FILE *out, const struct diff *diff)
{
    fputs("by,name,module,metric,old,new,change\n", out);
    write_csv_lines(out, NULL, NULL, &diff->changes);
    for (int key = 0; key < BY_KEY_COUNT; key++)
        write_csv_parts(out, diff, by_key_names[key], &diff->by[key].parts);
    write_csv_parts(out, diff, CSV_BY_CALLS, &diff->called);
    write_csv_paths(out, &diff->calls, &diff->calls.grew);
    write_csv_paths(out, &diff->calls, &diff->calls.shrank);
}
