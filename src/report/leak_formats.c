#include "report/leak_formats.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

#include "util/escape.h"

static const char *const kind_names[] = {[LEAK_BRANCH] = "branch", [LEAK_ADDRESS] = "address"};

static void add_line(struct columns *columns, const struct leak *leak)
{
    columns_new_line(columns);
    columns_count(columns, INK_STRONG, leak->count);
    columns_count(columns, INK_FAINT, leak->comparisons);
    columns_left(columns, INK_BAD, "%s", kind_names[leak->kind]);
    if (strncmp(leak->place, leak->function, strlen(leak->function)) == 0 ||
        !strchr(leak->place, '('))
        columns_left(columns, INK_PLAIN, "%s", leak->place);
    else
        columns_left(columns, INK_PLAIN, "%s in %s", leak->function, leak->place);
    if (leak->file)
        columns_left(columns, INK_PLAIN, "%s:%u", basename(leak->file), leak->line);
    else
        columns_left(columns, INK_FAINT, "?");
    columns_left(columns, INK_PLAIN, "%s", leak->disassembly);
}

void leaks_write_text(FILE *out, const struct leaks *leaks, const string_list *paths,
                      const struct text_style *style)
{
    static const char *const headings[] = {"kind", "place", "line", "instruction"};
    struct columns columns = {0};
    size_t count = leaks->sites.count;

    if (!count) {
        fprintf(out, "The same branches and addresses in %zu recordings, over %s instructions.\n",
                paths->count, DIGIT_GROUPS(leaks->compared));
        return;
    }
    fprintf(out, "%s %s between %zu recordings:\n", DIGIT_GROUPS(count),
            count == 1 ? "site differs" : "sites differ", paths->count);
    columns_new_line(&columns);
    columns_right(&columns, INK_FAINT, "count");
    columns_right(&columns, INK_FAINT, "of");
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        columns_left(&columns, INK_FAINT, "%s", headings[i]);
    for (size_t i = 0; i < text_rows_shown(style, count); i++)
        add_line(&columns, &leaks->sites.items[i]);
    columns_write(&columns, out, style);
    columns_write_rest(out, style, count - text_rows_shown(style, count));
    fprintf(out,
            "Instructions compared: %s. Run in one recording alone, and so not compared: %s.\n",
            DIGIT_GROUPS(leaks->compared), DIGIT_GROUPS(leaks->unpaired));
}

static json_t *site_json(const struct leak *leak)
{
    return must_have(json_pack(
        "{so so so ss sI sI so so so}", "function", json_text(leak->function), "file",
        leak->file ? json_text(leak->file) : json_null(), "line",
        leak->file ? json_integer(leak->line) : json_null(), "kind", kind_names[leak->kind],
        "count", (json_int_t)leak->count, "compared", (json_int_t)leak->comparisons, "module",
        json_text(leak->module), "ip", json_sprintf("0x%" PRIx64, leak->ip), "disassembly",
        json_text(leak->disassembly)));
}

void leaks_write_json(FILE *out, const struct leaks *leaks, const string_list *paths)
{
    json_t *recordings = json_array(), *sites = json_array();

    ARRAY_FOR_EACH(path, *paths)
        json_array_append_new(recordings, json_text(*path));
    ARRAY_FOR_EACH(leak, leaks->sites)
        json_array_append_new(sites, site_json(leak));

    json_t *root = must_have(json_pack("{ss si sb so sI sI so}", "format", "xtrace-recording-sites",
                                       "version", 1, "same", !leaks->sites.count, "recordings",
                                       recordings, "instructions", (json_int_t)leaks->compared,
                                       "unpaired", (json_int_t)leaks->unpaired, "sites", sites));
    json_dumpf(root, out, JSON_INDENT(2));
    fputc('\n', out);
    json_decref(root);
}
