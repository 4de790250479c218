#include "tables/report.h"

#include <ctype.h>
#include <string.h>

#include "tables/intern.h"
#include "tables/sheet.h"

const char *const by_key_names[BY_KEY_COUNT + 1] = {
    [BY_FUNCTION] = "function", [BY_LINE] = "line",       [BY_MODULE] = "module",
    [BY_THREAD] = "thread",     [BY_PROCESS] = "process", [BY_REGION] = "region",
    [BY_WINDOW] = "window",
};

void report_init(struct report *report, const counter_list *counters)
{
    *report = (struct report){.runs = 1};
    ARRAY_FOR_EACH(counter, *counters)
        ARRAY_PUSH(report->counters, *counter);
    counts_init(&report->total, counters);
}

void report_keep_counters(struct report *report, const counter_list *counters)
{
    counts_keep(&report->total, counters);
    if (report->total.sheet_count == report->counters.count)
        return;
    for (int key = 0; key < BY_KEY_COUNT; key++) {
        ARRAY_FOR_EACH(part, report->by[key].parts)
            counts_keep(&(*part)->counts, counters);
    }
    report->counters.count = report->total.sheet_count;
    for (size_t i = 0; i < report->counters.count; i++)
        report->counters.items[i] = report->total.sheets[i]->counter;
}

static void part_destroy(struct part *part)
{
    ARRAY_FINISH(part->arguments);
    counts_finish(&part->counts);
    free(part);
}

void report_drop_breakdown(struct report *report, enum by_key key)
{
    ARRAY_FOR_EACH(part, report->by[key].parts)
        part_destroy(*part);
    ARRAY_FINISH(report->by[key].parts);
    map_finish(&report->by[key].by_name);
    report->by[key].present = false;
}

void report_finish(struct report *report)
{
    json_decref(report->debug);
    for (int key = 0; key < BY_KEY_COUNT; key++)
        report_drop_breakdown(report, key);
    ARRAY_FOR_EACH(site, report->sites)
        free(*site);
    ARRAY_FINISH(report->sites);
    ARRAY_FOR_EACH(call, report->site_calls)
        free(*call);
    ARRAY_FINISH(report->site_calls);
    call_tree_finish(&report->calls);
    counts_finish(&report->total);
    ARRAY_FINISH(report->counters);
    ARRAY_FINISH(report->command);
    ARRAY_FINISH(report->filters);
    ARRAY_FINISH(report->cpu_features);
    conditions_finish(&report->conditions);
}

static uint64_t part_key(uint64_t name, uint64_t module)
{
    return module << 32 | name;
}

void report_drop_empty_parts(struct report *report, enum by_key key)
{
    struct breakdown *breakdown = &report->by[key];

    for (size_t i = breakdown->parts.count; i--;) {
        struct part *part = breakdown->parts.items[i];

        if (part->counts.instructions)
            continue;
        breakdown->parts.items[i] = breakdown->parts.items[--breakdown->parts.count];
        map_remove(&breakdown->by_name,
                   part_key(xtrace_name(part->name), xtrace_name(part->module)));
        part_destroy(part);
    }
}

struct part *report_find_part(const struct report *report, enum by_key key, const char *name,
                              const char *module)
{
    return map_get(&report->by[key].by_name, part_key(xtrace_name(name), xtrace_name(module)));
}

struct part *report_part(struct report *report, enum by_key key, const char *name,
                         const char *module)
{
    struct breakdown *breakdown = &report->by[key];
    uint64_t name_number = xtrace_name(name), module_number = xtrace_name(module);
    uint64_t both = part_key(name_number, module_number);
    struct part *part = map_get(&breakdown->by_name, both);

    if (!part) {
        part = xcalloc(1, sizeof *part);
        part->name = interned_text(name_number);
        part->module = interned_text(module_number);
        counts_init(&part->counts, &report->counters);
        map_put(&breakdown->by_name, both, part);
        ARRAY_PUSH(breakdown->parts, part);
    }
    return part;
}

void report_reindex_parts(struct report *report, enum by_key key)
{
    struct breakdown *breakdown = &report->by[key];
    size_t kept = 0;

    map_finish(&breakdown->by_name);
    for (size_t i = 0; i < breakdown->parts.count; i++) {
        struct part *part = breakdown->parts.items[i];
        uint64_t both = part_key(xtrace_name(part->name), xtrace_name(part->module));
        struct part *namesake = map_get(&breakdown->by_name, both);

        if (namesake) {
            counts_add(&namesake->counts, &part->counts);
            part_destroy(part);
        } else {
            map_put(&breakdown->by_name, both, part);
            breakdown->parts.items[kept++] = part;
        }
    }
    breakdown->parts.count = kept;
}

const char *part_file(enum by_key key, const struct part *part)
{
    // Code with no line goes by its function's name, which may be "ns::operator/".
    const char *colon = key == BY_LINE ? strrchr(part->name, ':') : NULL;

    if (!colon || !isdigit((unsigned char)colon[1]))
        return NULL;
    return intern_printf("%.*s", (int)(colon - part->name), part->name);
}

static int compare_parts(const void *left_pointer, const void *right_pointer)
{
    const struct part *left = *(struct part *const *)left_pointer;
    const struct part *right = *(struct part *const *)right_pointer;

    if (left->counts.instructions != right->counts.instructions)
        return left->counts.instructions > right->counts.instructions ? -1 : 1;

    int order = strverscmp(left->name, right->name);
    return order ? order : strcmp(left->module, right->module);
}

static int compare_places(const char *module, uint64_t address, const char *other_module,
                          uint64_t other_address)
{
    int order = module == other_module ? 0 : strcmp(module, other_module);

    return order ? order : (address > other_address) - (address < other_address);
}

static int compare_sites(const void *left_pointer, const void *right_pointer)
{
    const struct site *left = *(struct site *const *)left_pointer;
    const struct site *right = *(struct site *const *)right_pointer;

    return compare_places(left->module, left->at.address, right->module, right->at.address);
}

static int compare_site_calls(const void *left_pointer, const void *right_pointer)
{
    const struct site_call *left = *(struct site_call *const *)left_pointer;
    const struct site_call *right = *(struct site_call *const *)right_pointer;
    int order = compare_places(left->module, left->at.address, right->module, right->at.address);

    return order ? order
                 : compare_places(left->callee_module, left->callee.address, right->callee_module,
                                  right->callee.address);
}

void report_sort(struct report *report)
{
    call_tree_sort(&report->calls);
    ARRAY_SORT(report->site_calls, compare_site_calls);
    ARRAY_SORT(report->sites, compare_sites);
    for (int key = 0; key < BY_KEY_COUNT; key++)
        ARRAY_SORT(report->by[key].parts, compare_parts);
}

static int compare_strings(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void string_list_sort(string_list *words)
{
    ARRAY_SORT(*words, compare_strings);
}

char *string_list_join(const string_list *words)
{
    size_t size = 1;

    ARRAY_FOR_EACH(word, *words)
        size += strlen(*word) + 1;

    char *text = xcalloc(size, 1), *end = text;
    ARRAY_FOR_EACH(word, *words)
        end = stpcpy(stpcpy(end, word == words->items ? "" : " "), *word);
    return text;
}
