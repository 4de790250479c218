#include "report/html/page_breakdowns.h"

#include "report/html/page_values.h"
#include "report/labels.h"
#include "util/escape.h"

// With no rows and no costs yet.
static json_t *new_breakdown(enum by_key key)
{
    return PAGE_PACK("{ss s[] s[] s[]}", "key", by_key_names[key], "names", "places", "costs");
}

static void add_label(json_t *breakdown, enum by_key key, const struct part *label)
{
    char *place = label->pid ? xasprintf("%s, %s %d", label->module, label->tid ? "tid" : "pid",
                                         label->tid ? label->tid : label->pid)
                             : xstrdup(key == BY_MODULE ? "" : label->module);

    if (label->arguments.count) {
        char *words = string_list_join(&label->arguments),
             *longer = xasprintf("%s: %s", place, words);

        free(words);
        free(place);
        place = longer;
    }
    page_append(json_object_get(breakdown, "names"),
                json_text(key == BY_MODULE ? label->module : label->name));
    page_append(json_object_get(breakdown, "places"), json_text(place));
    free(place);
}

static json_t *describe_entries(const struct breakdown *breakdown)
{
    struct packed_counts entries = {0};

    ARRAY_FOR_EACH(part, breakdown->parts)
        packed_counts_add(&entries, (*part)->counts.entries);
    return page_series("entries", &entries, NULL);
}

// The instructions, if there is no headline.
static json_t *describe_cost(const struct breakdown *breakdown, const struct headline *headline)
{
    struct packed_counts costs = {0};

    ARRAY_FOR_EACH(part, breakdown->parts) {
        const struct counts *counts = &(*part)->counts;

        packed_counts_add(&costs,
                          headline ? counts_headline(counts, headline) : counts->instructions);
    }
    return page_series(headline ? headline->column->headline : "instructions", &costs, NULL);
}

static json_t *describe_breakdown(const struct report *report, enum by_key key)
{
    json_t *breakdown = new_breakdown(key), *costs = json_object_get(breakdown, "costs");
    headline_list headlines = headlines_of(&report->counters, false);
    struct labels labels = {0};

    labels_add(&labels, report, key);
    ARRAY_FOR_EACH(part, report->by[key].parts) {
        struct part label = labels_shorten(&labels, key, *part);

        add_label(breakdown, key, key == BY_MODULE ? *part : &label);
    }
    page_append(costs, describe_cost(&report->by[key], NULL));
    if (key == BY_REGION)
        page_append(costs, describe_entries(&report->by[key]));
    ARRAY_FOR_EACH(headline, headlines)
        page_append(costs, describe_cost(&report->by[key], headline));
    labels_finish(&labels);
    ARRAY_FINISH(headlines);
    return breakdown;
}

json_t *page_breakdowns(const struct report *report)
{
    json_t *breakdowns = must_have(json_array());

    for (int key = 0; key < BY_KEY_COUNT; key++) {
        if (report->by[key].present)
            page_append(breakdowns, describe_breakdown(report, key));
    }
    return breakdowns;
}

static json_t *describe_changes(const struct diff *diff, enum by_key key)
{
    json_t *breakdown = new_breakdown(key);
    struct packed_counts now = {0}, old = {0};

    ARRAY_FOR_EACH(part, diff->by[key].parts) {
        if (!change_size(&part->lead))
            continue;
        add_label(breakdown, key, &part->label);
        packed_counts_add(&now, part->lead.new);
        packed_counts_add(&old, part->lead.old);
    }
    page_append(json_object_get(breakdown, "costs"), page_series(diff->lead_metric, &now, &old));
    return breakdown;
}

json_t *page_breakdown_changes(const struct diff *diff)
{
    json_t *breakdowns = must_have(json_array());

    for (int key = 0; key < BY_KEY_COUNT; key++) {
        if (diff->by[key].present)
            page_append(breakdowns, describe_changes(diff, key));
    }
    return breakdowns;
}
