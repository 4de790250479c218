#include <string.h>

#include "decode/op.h"
#include "decode/patterns.h"
#include "verify/checks.h"

enum { WIDEST_VALUE = 64 };

// The instructions that move a value between memory and the low end of a register, or within
// memory, with no change but an extension.
static const char moves[] = "mov movzx movsx movsxd push pop leave call movs[bwdq] lods? stos? "
                            "movnti mov[dq] vmov[dq] *mov[au]p[sd] *movdq[au]* *movs[sd] "
                            "*movntdq* *movntp[sd] movntq *lddqu kmov? v*gather[dq]* "
                            "v*scatter[dq]*";

static bool moves_segment(const struct xtrace_op *op)
{
    uint8_t opcode = *op_opcode(op);

    return opcode == 0x8c || opcode == 0x8e ||
           (opcode == 0x0f && patterns_match("push pop", op->mnemonic));
}

static void extend(uint8_t value[WIDEST_VALUE], const uint8_t *bytes, size_t size, bool is_signed)
{
    memset(value, is_signed && bytes[size - 1] & 0x80 ? 0xff : 0, WIDEST_VALUE);
    memcpy(value, bytes, size);
}

static void check_load(const struct execution *execution, const struct touch *touch,
                       struct findings *findings)
{
    const struct xtrace_op *op = execution->op;
    const uint8_t *memory = touch_bytes(touch, BEFORE);
    const uint8_t *loaded =
        op->write_count ? machine_register(&execution->machine[AFTER], op->writes[0]) : NULL;
    size_t size = touch->operand->size;
    uint8_t expected[WIDEST_VALUE];

    if (!memory || !loaded)
        return;

    const struct xtrace_register *destination = xtrace_register(op->writes[0]);
    size_t width = touch->operand->lanes ? size : destination->size;
    loaded += touch->lane * size;
    if (size > width && strcmp(op->mnemonic, "movsxd") == 0)
        size = width; // into a 16-bit register, it may read more than it keeps
    extend(expected, memory, size, strncmp(op->mnemonic, "movsx", strlen("movsx")) == 0);
    if (!findings_passes(findings, CHECK_LOAD, size <= width && !memcmp(expected, loaded, width)))
        findings_fail(findings, CHECK_LOAD, touch,
                      "the record loads %zu bytes at %#lx, which hold %s, but the CPU put %s in %s",
                      size, touch->address, VALUE_TEXT(memory, size), VALUE_TEXT(loaded, width),
                      destination->name);
}

// The immediate of a mov or a push, extended; false if it has none.
static bool find_immediate(const struct xtrace_op *op, size_t size, uint8_t value[WIDEST_VALUE])
{
    uint8_t opcode = *op_opcode(op);
    size_t length = opcode == 0x6a ? 1 : size < 4 ? size : 4;

    if (opcode != 0xc6 && opcode != 0xc7 && opcode != 0x68 && opcode != 0x6a)
        return false;
    extend(value, op->bytes + op->length - (length < op->length ? length : op->length), length,
           true);
    return true;
}

// The bytes of the register that is stored. The record lists it only once if it is part of the
// address too, and then only its value can tell base from index.
static const uint8_t *find_source(const struct execution *execution, const struct touch *touch)
{
    const struct xtrace_op *op = execution->op;
    const struct xtrace_memory_operand *operand = touch->operand;
    const uint8_t *source = NULL;

    for (unsigned i = 0; i < op->read_count; i++) {
        const uint8_t *bytes = machine_register(&execution->machine[BEFORE], op->reads[i]);

        if (!bytes || xtrace_register(op->reads[i])->size < operand->size)
            continue;
        if (op->reads[i] != operand->base && op->reads[i] != operand->index)
            return bytes;
        if (!source || !memcmp(bytes, touch_bytes(touch, AFTER), operand->size))
            source = bytes;
    }
    return source;
}

// What a scatter stores in a lane, or NULL if a later lane overwrites some of that. Its source is
// the last vector register that it reads, and may be the index too.
static const uint8_t *find_element(const struct execution *execution, const struct touch *touch)
{
    const struct xtrace_op *op = execution->op;
    const uint8_t *source = NULL;
    size_t size = touch->operand->size;

    for (const struct touch *later = touch + 1; later < execution->touches + execution->touch_count;
         later++) {
        if (later->address - touch->address < size || touch->address - later->address < size)
            return NULL;
    }
    for (unsigned i = 0; i < op->read_count; i++) {
        if (xtrace_register(op->reads[i])->kind == XTRACE_REGISTER_VECTOR)
            source =
                machine_register(&execution->machine[BEFORE], op->reads[i]) + touch->lane * size;
    }
    return source;
}

static void check_store(const struct execution *execution, const struct touch *touch,
                        struct findings *findings)
{
    const struct xtrace_op *op = execution->op;
    const uint8_t *memory = touch_bytes(touch, AFTER), *source;
    const struct touch *origin = NULL;
    uint64_t next = execution->machine[BEFORE].cpu.rip + op->length;
    size_t size = touch->operand->size;
    uint8_t made[WIDEST_VALUE];

    if (!memory)
        return;
    if (op->branch) {
        extend(made, (const uint8_t *)&next, sizeof next, false);
        source = made;
    } else if (touch->operand->lanes) {
        if (!(source = find_element(execution, touch)))
            return;
    } else if (touch != execution->touches) {
        origin = execution->touches;
        if (!(source = touch_bytes(origin, BEFORE)))
            return;
    } else {
        source = find_immediate(op, size, made) ? made : find_source(execution, touch);
    }

    if (findings_passes(findings, CHECK_STORE, source && !memcmp(source, memory, size)))
        return;
    findings_fail(findings, CHECK_STORE, touch,
                  "the record stores %s in %zu bytes at %#lx, but the CPU left %s there",
                  source ? VALUE_TEXT(source, size) : "no register that it reads", size,
                  touch->address, VALUE_TEXT(memory, size))
        ->touches[1] = origin;
}

void check_values(const struct execution *execution, struct findings *findings)
{
    const struct xtrace_op *op = execution->op;

    if (!execution->touch_count || !patterns_match(moves, op->mnemonic) ||
        op_has_mask_operand(op) || op_is_far(op) || moves_segment(op))
        return;
    for (size_t i = 0; i < execution->touch_count; i++) {
        const struct touch *touch = &execution->touches[i];

        if (touch->operand->size > WIDEST_VALUE)
            continue;
        if (touch->operand->written)
            check_store(execution, touch, findings);
        else if (op->memory_count == 1 && execution_rounds(execution) == 1)
            check_load(execution, touch, findings);
    }
}
