#include "report/saved/diff_formats.h"

#include <inttypes.h>

#include "report/csv.h"
#include "report/json.h"
#include "report/text.h"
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

static void write_parts(FILE *out, const struct diff *diff, enum by_key key,
                        const struct text_style *style)
{
    char *title = xasprintf("%s by %s", diff->lead_metric, by_key_names[key]);
    struct columns columns = {0};
    size_t rest = 0;

    add_heading(&columns, by_key_names[key]);
    ARRAY_FOR_EACH(part, diff->by[key].parts) {
        if (change_size(&part->lead) && has_room(&columns, style, &rest)) {
            add_change(&columns, &part->lead);
            text_add_part(&columns, key, &part->label);
        }
    }
    write_section(out, style, title, NULL, &columns, rest);
    free(title);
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

    for (int key = 0; key < BY_KEY_COUNT; key++) {
        if (diff->by[key].present)
            write_parts(out, diff, key, style);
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

void diff_write_json(FILE *out, const struct diff *diff)
{
    json_t *by = must_have(json_object());

    for (int key = 0; key < BY_KEY_COUNT; key++) {
        if (!diff->by[key].present)
            continue;

        json_t *parts = must_have(json_array());
        ARRAY_FOR_EACH(part, diff->by[key].parts) {
            json_array_append_new(
                parts, must_have(json_pack("{so so so}", "name", json_text(part->label.name),
                                           "module", json_text(part->label.module), "changes",
                                           describe_changes(&part->changes))));
        }
        json_object_set_new(by, by_key_names[key], parts);
    }

    json_t *document =
        must_have(json_pack("{ss si so so so so}", "format", "xtrace-diff", "version", 1, "old",
                            json_text(diff->old_path), "new", json_text(diff->new_path), "changes",
                            describe_changes(&diff->changes), "by", by));
    json_dumpf(document, out, JSON_INDENT(2));
    fputc('\n', out);
    json_decref(document);
}

static void write_csv_lines(FILE *out, enum by_key key, const struct part *part,
                            const change_list *changes)
{
    ARRAY_FOR_EACH(change, *changes) {
        csv_part_write(out, key, part);
        csv_text_write(out, change->metric);
        fprintf(out, ",%" PRIu64 ",%" PRIu64 ",%" PRId64 "\n", change->old, change->new,
                signed_size(change));
    }
}

void diff_write_csv(FILE *out, const struct diff *diff)
{
    fputs("by,name,module,metric,old,new,change\n", out);
    write_csv_lines(out, 0, NULL, &diff->changes);
    for (int key = 0; key < BY_KEY_COUNT; key++) {
        ARRAY_FOR_EACH(part, diff->by[key].parts)
            write_csv_lines(out, key, &part->label, &part->changes);
    }
}
