#include "report/pprof.h"

#define ZLIB_CONST
#include <zlib.h>

#include "report/protobuf.h"
#include "report/stack_budget.h"
#include "tables/intern.h"
#include "util/escape.h"

// The fields of profile.proto's messages.
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING_TABLE = 6,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};
enum { VALUE_TYPE_TYPE = 1, VALUE_TYPE_UNIT = 2 };
enum { SAMPLE_LOCATION_ID = 1, SAMPLE_VALUE = 2 };
enum { MAPPING_ID = 1, MAPPING_FILENAME = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING_ID = 2, LOCATION_LINE = 4 };
enum { LINE_FUNCTION_ID = 1 };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2 };

enum {
    GZIP_WINDOW_BITS = 16 + MAX_WBITS, // the 16 asks for gzip's header and trailer
    GZIP_MEMORY_LEVEL = 8,
    PIECE_SIZE = 1 << 16,
};

// A message's fields may come in any order, so each string is written when it is first needed.
struct pprof_writer {
    FILE *out;
    z_stream gzip;
    proto_bytes pending;         // fields that are not yet compressed
    proto_bytes field, subfield; // being put together
    uint64_t strings;
    struct map mappings; // their ids, by module
};

static void compress_pending(struct pprof_writer *profile, int flush)
{
    uint8_t piece[PIECE_SIZE];

    profile->gzip.next_in = profile->pending.items;
    profile->gzip.avail_in = profile->pending.count;
    do {
        profile->gzip.next_out = piece;
        profile->gzip.avail_out = sizeof piece;
        deflate(&profile->gzip, flush);
        fwrite(piece, 1, sizeof piece - profile->gzip.avail_out, profile->out);
    } while (!profile->gzip.avail_out);
    profile->pending.count = 0;
}

static void end_field(struct pprof_writer *profile, unsigned field)
{
    proto_move(&profile->pending, field, &profile->field);
    if (profile->pending.count >= PIECE_SIZE)
        compress_pending(profile, Z_NO_FLUSH);
}

// Returns its index. pprof prints names as they are, so they must not steer a terminal.
static uint64_t add_string(struct pprof_writer *profile, const char *text)
{
    char *safe = escape_controls(text);

    proto_put_bytes(&profile->pending, PROFILE_STRING_TABLE, safe, strlen(safe));
    free(safe);
    return profile->strings++;
}

static void add_sample_types(struct pprof_writer *profile, const call_column_list *columns)
{
    uint64_t unit = add_string(profile, "count");

    for (size_t i = 0; i <= columns->count; i++) {
        uint64_t type = add_string(profile, i ? columns->items[i - 1].metric : "instructions");

        proto_put_number(&profile->field, VALUE_TYPE_TYPE, type);
        proto_put_number(&profile->field, VALUE_TYPE_UNIT, unit);
        end_field(profile, PROFILE_SAMPLE_TYPE);
        if (!i)
            proto_put_number(&profile->pending, PROFILE_DEFAULT_SAMPLE_TYPE, type);
    }
}

static uint64_t mapping_of(struct pprof_writer *profile, const char *module)
{
    uintptr_t id = (uintptr_t)map_get(&profile->mappings, (uintptr_t)module);

    if (id)
        return id;
    id = profile->mappings.count + 1;
    map_put(&profile->mappings, (uintptr_t)module, (void *)id);
    proto_put_number(&profile->field, MAPPING_ID, id);
    proto_put_number(&profile->field, MAPPING_FILENAME, add_string(profile, module));
    proto_put_number(&profile->field, MAPPING_HAS_FUNCTIONS, true); // or pprof opens the file
    end_field(profile, PROFILE_MAPPING);
    return id;
}

// pprof takes the first mapping for the program.
static void add_program(struct pprof_writer *profile, const struct call_tree *tree)
{
    ARRAY_FOR_EACH(function, tree->functions) {
        if (*function->module == '/' && !strstr(basename(function->module), ".so")) {
            mapping_of(profile, function->module);
            return;
        }
    }
}

// A function has one location, with the same id. With no system name, pprof leaves its name whole.
static void add_function(struct pprof_writer *profile, const struct call_function *function,
                         uint64_t id)
{
    uint64_t mapping = mapping_of(profile, function->module);

    proto_put_number(&profile->field, FUNCTION_ID, id);
    proto_put_number(&profile->field, FUNCTION_NAME, add_string(profile, function->name));
    end_field(profile, PROFILE_FUNCTION);

    proto_put_number(&profile->field, LOCATION_ID, id);
    proto_put_number(&profile->field, LOCATION_MAPPING_ID, mapping);
    proto_put_number(&profile->subfield, LINE_FUNCTION_ID, id);
    proto_move(&profile->field, LOCATION_LINE, &profile->subfield);
    end_field(profile, PROFILE_LOCATION);
}

static void add_sample(struct pprof_writer *profile, const struct stack_tree *stacks,
                       uint32_t index)
{
    for (uint32_t at = index; at; at = stack_tree_node(stacks, at)->parent)
        proto_put_varint(&profile->subfield, stack_tree_node(stacks, at)->frame + 1);
    proto_move(&profile->field, SAMPLE_LOCATION_ID, &profile->subfield);
    for (size_t i = 0; i < stacks->width; i++)
        proto_put_varint(&profile->subfield, stack_tree_node(stacks, index)->costs[i]);
    proto_move(&profile->field, SAMPLE_VALUE, &profile->subfield);
    end_field(profile, PROFILE_SAMPLE);
}

// Returns whether it had to fold them.
static bool add_samples(struct pprof_writer *profile, const struct call_tree *tree)
{
    struct stack_tree stacks;

    stack_tree_init(&stacks, tree->stacks.width);
    stack_tree_fold(&stacks, &tree->stacks, FOLD_NOTHING);

    bool folded = stacks_fold_if_long(&stacks);
    for (uint32_t i = 1; i < stacks.count; i++) {
        if (stack_has_costs(&stacks, i))
            add_sample(profile, &stacks, i);
    }
    stack_tree_finish(&stacks);
    return folded;
}

static void add_comment(struct pprof_writer *profile, const char *text)
{
    uint64_t index = add_string(profile, text);

    proto_put_number(&profile->pending, PROFILE_COMMENT, index);
}

static void add_comments(struct pprof_writer *profile, const struct report *report, bool is_folded)
{
    char *command = string_list_join(&report->command);

    add_comment(profile, intern_printf("Command: %s", command));
    free(command);
    ARRAY_FOR_EACH(filter, report->filters)
        add_comment(profile, intern_printf("Option: %s", *filter));
    if (!report->complete)
        add_comment(profile, "Incomplete: part of the run was not counted");
    if (is_folded)
        add_comment(profile, "Recursion is folded, so a cumulative count within it may be too low");
}

void pprof_report_write(FILE *out, const struct report *report)
{
    const struct call_tree *tree = &report->calls;
    struct pprof_writer profile = {.out = out};

    if (deflateInit2(&profile.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                     GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        must_have(NULL);
    add_string(&profile, ""); // the table must begin with it
    add_sample_types(&profile, &tree->columns);
    add_program(&profile, tree);
    for (size_t i = 0; i < tree->functions.count; i++)
        add_function(&profile, &tree->functions.items[i], i + 1);

    bool folded_here = add_samples(&profile, tree);
    add_comments(&profile, report, folded_here || tree->is_folded);
    compress_pending(&profile, Z_FINISH);

    deflateEnd(&profile.gzip);
    map_finish(&profile.mappings);
    ARRAY_FINISH(profile.pending);
    ARRAY_FINISH(profile.field);
    ARRAY_FINISH(profile.subfield);
}
