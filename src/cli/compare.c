#include "cli/compare.h"

#include "cli/destination.h"
#include "counters/built_in.h"
#include "report/saved/align.h"
#include "report/saved/merge.h"
#include "report/saved/pair.h"
#include "report/saved/read.h"
#include "util/message.h"

enum { EXIT_GATE_FAILED = 1 };

// Where the options name reports or breakdowns, keeps only those, and wants them all.
static bool select_named(struct saved_report *saved, const struct options *options)
{
    if (options->reports_named) {
        ARRAY_FOR_EACH(counter, options->counters) {
            if (!counter_list_has(&saved->report.counters, *counter)) {
                message_error(counts_sheet(&saved->report.total, (*counter)->name)
                                  ? "%s has other tables for the %s report"
                                  : "%s has no %s report",
                              saved->path, (*counter)->name);
                return false;
            }
        }
        report_keep_counters(&saved->report, &options->counters);
        if (!options->calls)
            call_tree_finish(&saved->report.calls);
        drop_stray_columns(&saved->report);
    }
    if (options->calls && !saved->report.calls.present) {
        message_error("%s was not made with --calls", saved->path);
        return false;
    }
    for (int key = 0; options_name_breakdown(options) && key < BY_KEY_COUNT; key++) {
        if (!options->by[key]) {
            report_drop_breakdown(&saved->report, key);
        } else if (!saved->report.by[key].present) {
            message_error("%s was not made with --by=%s", saved->path, by_key_names[key]);
            return false;
        }
    }
    return true;
}

// Whether or not it succeeds, the caller finishes the report.
static bool load(struct saved_report *saved, const struct options *options, size_t operand)
{
    saved->path = options->operands.items[operand];
    return saved_report_read(&saved->report, saved->path, built_in_counters, options->registry) &&
           select_named(saved, options);
}

static bool load_to_merge(struct saved_report *saved, const struct options *options, size_t operand)
{
    if (!load(saved, options, operand))
        return false;
    if (!saved->report.complete)
        message_warning("%s is incomplete, and so is the sum", saved->path);
    return true;
}

static bool add_file(struct saved_report *sum, const struct options *options, size_t operand,
                     struct misfits *warned)
{
    struct saved_report next;
    bool good = load_to_merge(&next, options, operand);

    if (good) {
        align_reports(sum, &next, warned);
        good = merge_reports(&sum->report, &next.report);
        if (!good)
            message_error("with %s, a sum is too large for 63 bits", next.path);
    }
    report_finish(&next.report);
    return good;
}

int merge_files(const struct options *options)
{
    struct destination destination = {0};
    struct misfits warned = {0};
    struct saved_report sum;
    bool good = load_to_merge(&sum, options, 0);

    for (size_t i = 1; good && i < options->operands.count; i++)
        good = add_file(&sum, options, i, &warned);
    report_sort(&sum.report);
    good = good && destination_open(&destination, options, &sum.report.counters, 0) &&
           destination_write(&destination, &sum.report);

    destination_finish(&destination);
    ARRAY_FINISH(warned.counters);
    report_finish(&sum.report);
    return good ? EXIT_SUCCESS : EXIT_OWN_FAILURE;
}

static bool load_to_diff(struct saved_report *saved, const struct options *options, size_t operand)
{
    if (!load(saved, options, operand))
        return false;
    if (!saved->report.complete)
        message_error("%s is incomplete, so it cannot be compared", saved->path);
    return saved->report.complete;
}

static bool gates_apply(const struct options *options, const struct report *old,
                        const struct report *new)
{
    ARRAY_FOR_EACH(gate, options->gates) {
        if (!gate_applies(gate, old, new)) {
            message_error("--fail-above: the reports have no number at '%s'; a metric is a JSON "
                          "path, such as memaccess.reads",
                          gate->metric);
            return false;
        }
    }
    return true;
}

static bool write_diff(const struct options *options, const struct saved_report *old,
                       const struct saved_report *new)
{
    struct destination destination;
    struct diff diff;

    diff_init(&diff, &old->report, &new->report,
              options->gates.count ? options->gates.items[0].metric : NULL);
    diff.old_path = old->path;
    diff.new_path = new->path;

    bool written = destination_open(&destination, options, &diff.counters, 0) &&
                   destination_write_diff(&destination, &diff);
    destination_finish(&destination);
    diff_finish(&diff);
    return written;
}

static int compare(const struct options *options, struct saved_report *old,
                   struct saved_report *new)
{
    struct misfits warned = {0};
    int status = EXIT_SUCCESS;

    align_reports(old, new, &warned);
    ARRAY_FINISH(warned.counters);
    warn_of_aslr(old, new);
    pair_reports(&old->report, &new->report);
    if (!options->gates.count && !exits_are_equal(old->report.exit, new->report.exit))
        message_warning("the programs of %s and %s did not end the same way", old->path, new->path);
    if (!gates_apply(options, &old->report, &new->report) || !write_diff(options, old, new))
        return EXIT_OWN_FAILURE;
    if (options->gates.count && !gate_accepts_exit(&old->report, &new->report))
        status = EXIT_GATE_FAILED;
    ARRAY_FOR_EACH(gate, options->gates) {
        if (!gate_passes(gate, &old->report, &new->report))
            status = EXIT_GATE_FAILED;
    }
    return status;
}

int diff_files(const struct options *options)
{
    struct saved_report old = {0}, new = {0};
    int status = EXIT_OWN_FAILURE;

    if (load_to_diff(&old, options, 0) && load_to_diff(&new, options, 1))
        status = compare(options, &old, &new);
    report_finish(&old.report);
    report_finish(&new.report);
    return status;
}
