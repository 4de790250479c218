// Holds the values that traces and plugins are given against the machine. Those of strings are
// read once, after the last round, and are not checked.
#include <string.h>

#include "decode/masks.h"
#include "decode/patterns.h"
#include "verify/checks.h"

static void check_register(const struct machine *after, const struct path_value *value,
                           const uint8_t *bytes, struct findings *findings)
{
    uint64_t flags = after->cpu.rflags & STATUS_FLAGS;
    const uint8_t *held = value->which == REGISTER_RFLAGS ? (const uint8_t *)&flags
                                                          : machine_register(after, value->which);

    if (!held)
        held = (const uint8_t *)&after->x87 + fxsave_offset(value->which);
    if (!findings_passes(findings, CHECK_REGISTER_VALUE, !memcmp(bytes, held, value->size)))
        findings_fail(findings, CHECK_REGISTER_VALUE, NULL,
                      "the value of %s is given as %s, but is %s",
                      xtrace_register(value->which)->name, VALUE_TEXT(bytes, value->size),
                      VALUE_TEXT(held, value->size));
}

static void check_access(const struct execution *execution, const struct touch *touch,
                         const struct path_value *value, const uint8_t *bytes,
                         struct findings *findings)
{
    enum { LONGEST_SHOWN = 64 };
    const struct xtrace_op *op = execution->op;
    const uint8_t *held = touch_bytes(touch, value->kind == VALUE_READ ? BEFORE : AFTER);
    size_t size = op_is_masked(op) ? mask_access_size(op) : value->size,
           shown = size < LONGEST_SHOWN ? size : LONGEST_SHOWN;
    uint64_t parts =
        op_is_masked(op)
            ? mask_accesses(op, evaluate_active_lanes(op, &execution->machine[BEFORE].cpu))
            : 1;

    // What `pushf` has stored still has our trap flag in it.
    if (patterns_match("pushf*", op->mnemonic))
        return;
    for (; held && parts; parts &= parts - 1) {
        size_t at = __builtin_ctzll(parts) * size;

        if (!findings_passes(findings, CHECK_ACCESS_VALUE, !memcmp(bytes + at, held + at, size)))
            findings_fail(findings, CHECK_ACCESS_VALUE, touch,
                          "the bytes at %#lx are given as %s, but are %s", touch->address + at,
                          VALUE_TEXT(bytes + at, shown), VALUE_TEXT(held + at, shown));
    }
}

// Whether a later lane of a scatter has written over this one.
static bool is_overwritten(const struct execution *execution, const struct touch *touch)
{
    uint32_t size = touch->operand->size;

    for (const struct touch *later = touch + 1; later < execution->touches + execution->touch_count;
         later++) {
        if (touch->operand->written && later->address - touch->address + size - 1 < 2 * size - 1)
            return true;
    }
    return false;
}

void check_recorded(const struct execution *execution, const struct path *path,
                    const uint64_t *words, struct findings *findings)
{
    for (const struct path_value *value = path->values; value < path->values + path->value_count;
         value++) {
        uint64_t room;
        const uint8_t *bytes = path_value_bytes(value, words, &room);

        if (value->kind == VALUE_REGISTER) {
            check_register(&execution->machine[AFTER], value, bytes, findings);
            continue;
        }
        for (size_t i = 0; i < execution->touch_count && !value->string; i++) {
            const struct touch *touch = &execution->touches[i];

            if (touch->operand - execution->op->memory + touch->lane == value->which &&
                !is_overwritten(execution, touch))
                check_access(execution, touch, value, bytes, findings);
        }
    }
}
