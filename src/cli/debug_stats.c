#include "cli/debug_stats.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "decode/decode.h"
#include "output/columns.h"
#include "symbols/symbols.h"
#include "util/alloc.h"
#include "util/array.h"
#include "util/clock.h"
#include "util/escape.h"

enum { TOP_ADDRESSES = 5 };

static json_t *describe_translations(const struct translation_counts *counts)
{
    return json_pack("{sI sI sI}", "fragments", (json_int_t)counts->fragments, "instructions",
                     (json_int_t)counts->instructions, "bytes", (json_int_t)counts->bytes);
}

static int most_stepped_first(const void *left, const void *right)
{
    const struct stepped_insn *one = left, *other = right;

    if (one->steps != other->steps)
        return one->steps < other->steps ? 1 : -1;
    return (one->insn.address > other->insn.address) - (one->insn.address < other->insn.address);
}

static json_t *describe_top_addresses(const struct map *by_address)
{
    ARRAY(struct stepped_insn) all = {0};
    json_t *top = json_array();

    MAP_FOR_EACH(entry, by_address)
        ARRAY_PUSH(all, *(const struct stepped_insn *)entry->value);
    ARRAY_SORT(all, most_stepped_first);
    for (size_t i = 0; i < all.count && i < TOP_ADDRESSES; i++) {
        const struct xtrace_insn *insn = &all.items[i].insn;
        char *place = symbols_describe(insn), text[DECODE_TEXT_SIZE];

        json_array_append_new(
            top, json_pack("{sI so so ss}", "steps", (json_int_t)all.items[i].steps, "address",
                           json_sprintf("%#" PRIx64, insn->address), "place", json_text(place),
                           "instruction", decode_text(insn->op, insn->address, text)));
        free(place);
    }
    ARRAY_FINISH(all);
    return top;
}

static json_t *describe_steps(const struct run_stats *stats)
{
    json_t *reasons = json_array();

    for (unsigned reason = 0; reason < DECLINE_COUNT; reason++) {
        if (stats->steps[reason])
            json_array_append_new(reasons,
                                  json_pack("{sI ss so}", "steps", (json_int_t)stats->steps[reason],
                                            "because", decline_reason(reason), "top",
                                            describe_top_addresses(&stats->stepped[reason])));
    }
    return reasons;
}

static json_t *describe_numbers(const char *const *names, const uint64_t *numbers, size_t count,
                                uint64_t unit)
{
    json_t *object = json_object();

    for (size_t i = 0; i < count; i++)
        json_object_set_new(object, names[i], json_integer((json_int_t)(numbers[i] / unit)));
    return object;
}

json_t *debug_stats_describe(const struct run_stats *stats)
{
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);
    return must_have(json_pack(
        "{so so s{sI sI sI sI sI} so so so s{sI sI sI}}", "translated",
        describe_translations(&stats->translated), "promoted",
        describe_translations(&stats->promoted), "cache", "made", (json_int_t)stats->caches,
        "reused", (json_int_t)stats->reused_caches, "flushed", (json_int_t)stats->flushes,
        "requests", (json_int_t)stats->requests, "dropped_instructions",
        (json_int_t)stats->dropped_instructions, "stepped", describe_steps(stats), "stops",
        describe_numbers(stop_cause_names, stats->stops, CAUSE_COUNT, 1), "microseconds",
        describe_numbers(phase_names, stats->nanoseconds, PHASE_COUNT, MICROSECOND), "kilobytes",
        "tracer_peak", (json_int_t)usage.ru_maxrss, "tracer_heap",
        (json_int_t)(mallinfo2().uordblks + mallinfo2().hblkhd) / 1024, "largest_cache",
        (json_int_t)stats->largest_cache / 1024));
}

// The object's numbers and texts, on the rest of a line.
static void write_members(FILE *out, json_t *object)
{
    const char *key, *separator = "";
    json_t *value;

    json_object_foreach(object, key, value) {
        if (json_is_integer(value)) {
            fprintf(out, "%s%s %s", separator, key, DIGIT_GROUPS(json_integer_value(value)));
        } else if (json_is_string(value)) {
            char *safe = escape_controls(json_string_value(value));

            fprintf(out, "%s%s %s", separator, key, safe);
            free(safe);
        }
        separator = ", ";
    }
    fputc('\n', out);
}

static void write_steps(FILE *out, json_t *reasons)
{
    json_t *reason, *address;
    size_t i, j;

    json_array_foreach(reasons, i, reason) {
        fprintf(out, "  %-13s ", "stepped");
        write_members(out, reason);
        json_array_foreach(json_object_get(reason, "top"), j, address) {
            fprintf(out, "  %-13s   ", "");
            write_members(out, address);
        }
    }
}

void debug_stats_write(FILE *out, json_t *description)
{
    const char *key;
    json_t *value;

    fputs("xtrace: statistics\n", out);
    json_object_foreach(description, key, value) {
        if (json_is_array(value)) {
            write_steps(out, value);
        } else {
            fprintf(out, "  %-13s ", key);
            write_members(out, value);
        }
    }
}
