#include "report/divergence_formats.h"

#include <inttypes.h>
#include <string.h>

#include "decode/decode.h"
#include "decode/op.h"
#include "report/json.h"
#include "symbols/symbols.h"
#include "util/escape.h"

enum difference {
    DIFFERENT_BRANCH,
    DIFFERENT_ADDRESS,
    DIFFERENT_ACCESSES,
    DIFFERENT_PATH,
};

static const struct {
    const char *key, *text;
} differences[] = {
    [DIFFERENT_BRANCH] = {"branch", "a branch"},
    [DIFFERENT_ADDRESS] = {"address", "an address"},
    [DIFFERENT_ACCESSES] = {"accesses", "the number of an instruction's accesses"},
    [DIFFERENT_PATH] = {"path", "which instruction comes next"},
};

static const char *const event_names[] = {
    [XTRACE_EVENT_INSTRUCTION] = "instruction",
    [XTRACE_EVENT_READ] = "read",
    [XTRACE_EVENT_WRITE] = "write",
    [XTRACE_EVENT_PREFETCH] = "prefetch",
};

static bool is_access(const struct xtrace_event *event)
{
    return event->insn && event->kind != XTRACE_EVENT_INSTRUCTION;
}

static enum difference difference_of(const struct xtrace_event events[2])
{
    if (is_access(&events[0]) != is_access(&events[1]))
        return DIFFERENT_ACCESSES;
    if (!events[0].insn || !events[1].insn || events[0].insn->address != events[1].insn->address)
        return DIFFERENT_PATH;
    return is_access(events) ? DIFFERENT_ADDRESS : DIFFERENT_BRANCH;
}

static void add_line(struct columns *columns, const char *path, const struct xtrace_event *event)
{
    const struct xtrace_insn *insn = event->insn;
    char text[DECODE_TEXT_SIZE];

    columns_new_line(columns);
    columns_left(columns, INK_STRONG, "%s", path);
    if (!insn) {
        columns_left(columns, INK_BAD, "(no more)");
        return;
    }

    char *place = symbols_describe(insn);
    struct source_line where = symbols_line(insn->module, insn->offset);
    columns_left(columns, INK_FAINT, "0x%" PRIx64, insn->address);
    columns_left(columns, INK_PLAIN, "%s", place);
    if (where.file)
        columns_left(columns, INK_PLAIN, "%s:%u", basename(where.file), where.line);
    columns_left(columns, INK_PLAIN, "%s", decode_text(insn->op, insn->address, text));
    if (is_access(event))
        columns_left(columns, INK_BAD, "%s at 0x%" PRIx64, event_names[event->kind],
                     event->address);
    else if (insn->op->conditional)
        columns_left(columns, INK_BAD, "%s", event->taken ? "taken" : "not taken");
    else if (op_transfers_control(insn->op))
        columns_left(columns, INK_BAD, "to 0x%" PRIx64, event->address);
    free(place);
}

void divergence_write_text(FILE *out, const struct divergence *divergence,
                           const char *const paths[2], const struct text_style *style)
{
    struct text_style uncut = *style;
    struct columns columns = {0};

    if (!divergence->found) {
        fprintf(out, "The same branches and addresses, over %s instructions.\n",
                DIGIT_GROUPS(divergence->instructions));
        return;
    }
    fprintf(out, "The first difference is %s, in thread %" PRIu32 " after %s instructions:\n",
            differences[difference_of(divergence->events)].text, divergence->thread,
            DIGIT_GROUPS(divergence->instructions));
    for (unsigned run = 0; run < 2; run++)
        add_line(&columns, paths[run], &divergence->events[run]);
    uncut.top = 0;
    columns_write(&columns, out, &uncut);
    if (divergence->other_threads)
        fprintf(out, "Later threads that differ too: %s.\n",
                DIGIT_GROUPS(divergence->other_threads));
}

// As a string, since not all of them fit a JSON integer.
static json_t *json_address(uint64_t address)
{
    return json_sprintf("0x%" PRIx64, address);
}

static void describe_event(json_t *side, const struct xtrace_event *event)
{
    const struct xtrace_insn *insn = event->insn;
    struct source_line where = symbols_line(insn->module, insn->offset);
    char text[DECODE_TEXT_SIZE];

    json_object_set_new(side, "event", json_string(event_names[event->kind]));
    json_object_set_new(side, "ip", json_address(insn->address));
    json_object_set_new(side, "disassembly", json_text(decode_text(insn->op, insn->address, text)));
    json_object_set_new(side, "module", json_text(insn->module->path));
    json_object_set_new(
        side, "function",
        json_text(symbols_function_name(symbols_function(insn->module, insn->offset))));
    if (where.file) {
        json_object_set_new(side, "file", json_text(where.file));
        json_object_set_new(side, "line", json_integer(where.line));
    }
    if (is_access(event)) {
        json_object_set_new(side, "address", json_address(event->address));
        json_object_set_new(side, "size", json_integer(event->size));
    } else if (op_transfers_control(insn->op)) {
        json_object_set_new(side, "taken", json_boolean(event->taken));
        json_object_set_new(side, "target", json_address(event->address));
    }
}

void divergence_write_json(FILE *out, const struct divergence *divergence,
                           const char *const paths[2])
{
    json_t *root = must_have(json_pack("{ss si sb sI}", "format", "xtrace-recording-diff",
                                       "version", 1, "same", !divergence->found, "instructions",
                                       (json_int_t)divergence->instructions));

    if (divergence->found) {
        json_object_set_new(root, "difference",
                            json_string(differences[difference_of(divergence->events)].key));
        json_object_set_new(root, "thread", json_integer(divergence->thread));
        json_object_set_new(root, "other_threads", json_integer(divergence->other_threads));
    }
    for (unsigned run = 0; run < 2; run++) {
        json_t *side = json_pack("{so}", "recording", json_text(paths[run]));

        if (divergence->events[run].insn)
            describe_event(side, &divergence->events[run]);
        json_object_set_new(root, run ? "new" : "old", side);
    }
    json_dumpf(root, out, JSON_INDENT(2));
    fputc('\n', out);
    json_decref(root);
}
