#include "decode/patterns.h"
#include "target/tracee.h"
#include "verify/checks.h"

// Their records give a nominal size or place.
static const char inexact[] = "xsave* tileload* tilestore* clzero";

static bool is_listed(const struct execution *execution, const struct touch *touch)
{
    const struct xtrace_op *reference = execution->reference;

    for (unsigned i = 0; i < reference->memory_count; i++) {
        const struct xtrace_memory_operand *listed = &reference->memory[i];

        if (listed->read == touch->operand->read && listed->written == touch->operand->written &&
            listed->size == touch->operand->size && listed->lanes == touch->operand->lanes &&
            evaluate_address(reference, i, touch->lane, &execution->machine[BEFORE].cpu) ==
                touch->address)
            return true;
    }
    return false;
}

static const char *direction(const struct xtrace_memory_operand *operand)
{
    if (operand->read)
        return operand->written ? "read and write" : "read";
    return operand->written ? "write" : "prefetch";
}

// The accesses of a record, in a string that the caller frees.
static char *list_accesses(const struct xtrace_op *op, unsigned lane, const struct cpu_state *cpu)
{
    char *list = xstrdup(op->memory_count ? "" : "no access");

    for (unsigned i = 0; i < op->memory_count; i++) {
        char *longer = xasprintf("%s%sa %s of %u bytes at %#lx", list, i ? " and " : "",
                                 direction(&op->memory[i]), op->memory[i].size,
                                 evaluate_address(op, i, lane, cpu));

        free(list);
        list = longer;
    }
    return list;
}

static void compare_lists(const struct execution *execution, struct findings *findings,
                          enum check check, unsigned lane, bool agree)
{
    if (findings_passes(findings, check, agree))
        return;

    const struct cpu_state *cpu = &execution->machine[BEFORE].cpu;
    char *own = list_accesses(execution->op, lane, cpu);
    char *other = list_accesses(execution->reference, lane, cpu);
    findings_fail(findings, check, NULL, "the record has %s, but the second decoder has %s", own,
                  other);
    free(own);
    free(other);
}

static enum check kind_of(const struct execution *execution, const struct touch *touch)
{
    if (touch->operand->written)
        return touch->operand->read ? CHECK_READ_WRITE : CHECK_WRITE;
    return touch->operand == execution->op->memory ? CHECK_READ : CHECK_READ2;
}

static bool is_written(const struct execution *execution, uint64_t address)
{
    bool downward = execution->machine[BEFORE].cpu.rflags & DIRECTION_FLAG;

    for (size_t i = 0; i < execution->touch_count; i++) {
        const struct touch *touch = &execution->touches[i];
        uint64_t size = execution_rounds(execution) * touch->operand->size;
        uint64_t start = downward ? touch->address + touch->operand->size - size : touch->address;

        if (touch->operand->written && address - start < size)
            return true;
    }
    return false;
}

// The first byte from `from` up to `to` in the window that changed and is not written, or `to`.
static size_t find_stray_change(const struct execution *execution, const struct touch *touch,
                                size_t from, size_t to)
{
    while (from < to && (touch->window[BEFORE][from] == touch->window[AFTER][from] ||
                         is_written(execution, touch->window_start + from)))
        from++;
    return from;
}

// A read changes none of its bytes, and a write none around it.
static void check_changes(const struct execution *execution, const struct touch *touch,
                          struct findings *findings)
{
    bool written = touch->operand->written;
    enum check check = written ? CHECK_EXTENT : CHECK_UNCHANGED;
    size_t from = written ? 0 : touch->address - touch->window_start;
    size_t to = written ? touch->window_size : from + touch->operand->size;
    size_t stray = find_stray_change(execution, touch, from, to);

    if (stray < to && patterns_match(inexact, execution->op->mnemonic))
        return;
    if (!findings_passes(findings, check, stray == to))
        findings_fail(findings, check, touch,
                      "the record has a %s of %u bytes at %#lx, but the CPU changed the byte at "
                      "%#lx from %#x to %#x",
                      direction(touch->operand), touch->operand->size, touch->address,
                      touch->window_start + stray, touch->window[BEFORE][stray],
                      touch->window[AFTER][stray]);
}

static void check_mapped(const struct execution *execution, const struct touch *touch,
                         struct findings *findings)
{
    if (!touch->readable[AFTER] &&
        (op_has_mask_operand(execution->op) || patterns_match(inexact, execution->op->mnemonic)))
        return;
    if (!findings_passes(findings, CHECK_MAPPED, touch->readable[AFTER]))
        findings_fail(findings, CHECK_MAPPED, touch,
                      "the record has a %s of %u bytes at %#lx, where nothing is mapped, but the "
                      "CPU raised no fault",
                      direction(touch->operand), touch->operand->size, touch->address);
}

void check_memory(const struct execution *execution, struct findings *findings)
{
    unsigned count = execution->op->memory_count, listed = execution->reference->memory_count;

    if (count || listed)
        compare_lists(execution, findings, CHECK_ACCESS_COUNT, 0, count == listed);
    for (size_t i = 0; i < execution->touch_count; i++) {
        const struct touch *touch = &execution->touches[i];

        compare_lists(execution, findings, kind_of(execution, touch), touch->lane,
                      is_listed(execution, touch));
        check_mapped(execution, touch, findings);
        if (touch->readable[BEFORE] && touch->readable[AFTER])
            check_changes(execution, touch, findings);
    }
}
