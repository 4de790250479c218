#include "report/html/page.h"

#include <string.h>

#include "report/html/page_breakdowns.h"
#include "report/html/page_calls.h"
#include "report/html/page_counters.h"
#include "report/html/page_sources.h"
#include "report/html/page_template.h"
#include "report/html/page_values.h"
#include "report/text.h"
#include "util/escape.h"

// Within a script element only "<" can begin markup, and JSON has it only in strings.
static int write_within_script(const char *json, size_t size, void *out)
{
    const char *end = json + size, *bracket;

    for (; (bracket = memchr(json, '<', end - json)); json = bracket + 1) {
        fwrite(json, 1, bracket - json, out);
        fputs("\\u003c", out);
    }
    fwrite(json, 1, end - json, out);
    return 0;
}

// Takes over `data`.
static void write_page(FILE *out, json_t *data)
{
    fputs(page_before_data, out);
    if (json_dump_callback(data, write_within_script, out, JSON_COMPACT))
        must_have(NULL);
    fputs(page_after_data, out);
    json_decref(data);
}

static json_t *joined(const string_list *words)
{
    char *text = string_list_join(words);
    json_t *string = json_text(text);

    free(text);
    return string;
}

static json_t *describe_run(const struct report *report)
{
    return PAGE_PACK("{so so so so sb so so so so so}", "command", joined(&report->command),
                     "filters", joined(&report->filters), "engine", json_text(report->engine),
                     "exit", json_text(text_of_exit(report->exit)), "complete", report->complete,
                     "instructions", page_count(report->total.instructions), "undecoded",
                     page_count(report->undecoded), "threads", page_count(report->threads),
                     "processes", page_count(report->processes), "runs", page_count(report->runs));
}

void html_report_write(FILE *out, const struct report *report)
{
    write_page(out,
               PAGE_PACK("{so so so so so}", "run", describe_run(report), "calls",
                         page_calls(&report->calls), "counters", page_counters(&report->total),
                         "breakdowns", page_breakdowns(report), "sources", page_sources(report)));
}

static json_t *describe_comparison(const struct diff *diff)
{
    return PAGE_PACK("{so so so so}", "oldPath", json_text(diff->old_path), "newPath",
                     json_text(diff->new_path), "old", page_count(diff->instructions.old), "now",
                     page_count(diff->instructions.new));
}

void html_diff_write(FILE *out, const struct diff *diff)
{
    write_page(out,
               PAGE_PACK("{so so so so}", "comparison", describe_comparison(diff), "calls",
                         page_call_changes(&diff->calls), "counterChanges",
                         page_counter_changes(diff), "breakdowns", page_breakdown_changes(diff)));
}
