#include "compare.h"

#include <stdio.h>
#include <string.h>

#include "../unit/decode/describe.h"
#include "decode/corrected.h"
#include "decode/float_ops.h"
#include "decode/patterns.h"
#include "decode/registers.h"
#include "decode/zydis.h"
#include "util/array.h"
#include "util/map.h"

// The record, with its lists still in the draft.
static struct xtrace_op view(const struct draft *draft)
{
    struct xtrace_op op = draft->op;

    op.reads = draft->reads;
    op.writes = draft->writes;
    op.memory = draft->memory;
    op.flops = flops_of(draft->decoder, op.mnemonic, draft->writes[0]);
    return op;
}

static bool same_memory(const struct xtrace_memory_operand *a,
                        const struct xtrace_memory_operand *b)
{
    return a->displacement == b->displacement && a->size == b->size && a->read == b->read &&
           a->written == b->written && a->prefetch == b->prefetch && a->segment == b->segment &&
           a->base == b->base && a->index == b->index && a->scale == b->scale &&
           a->address_size == b->address_size && a->lanes == b->lanes &&
           a->index_size == b->index_size && a->mask == b->mask && a->bit_offset == b->bit_offset;
}

static bool same_registers(const struct xtrace_op *a, const struct xtrace_op *b)
{
    return a->read_count == b->read_count && memcmp(a->reads, b->reads, a->read_count) == 0 &&
           a->write_count == b->write_count && memcmp(a->writes, b->writes, a->write_count) == 0;
}

static bool same_but_for_registers(const struct xtrace_op *a, const struct xtrace_op *b)
{
    if (a->memory_count != b->memory_count)
        return false;
    for (unsigned i = 0; i < a->memory_count; i++)
        if (!same_memory(&a->memory[i], &b->memory[i]))
            return false;
    return a->length == b->length && strcmp(a->mnemonic, b->mnemonic) == 0 &&
           strcmp(a->extension, b->extension) == 0 && a->branch == b->branch &&
           a->conditional == b->conditional && a->repeats == b->repeats &&
           a->branch_displacement == b->branch_displacement && a->flops.width == b->flops.width &&
           a->flops.precision == b->flops.precision && a->flops.operations == b->flops.operations;
}

// Where Zydis is wrong about one register. All else must still agree.
static const struct excuse {
    const char *mnemonics;
    xtrace_reg reg; // none for the destination
} excuses[] = {
    {"ftst fxam", REGISTER_ST0},           // Zydis has them write st0, which they only examine
    {"fcom fcomp fucom", REGISTER_ST0},    // it lists st0 after the other operand
    {"fldcw fnstcw", REGISTER_X87CONTROL}, // it leaves out the register that they move
    {"fnstsw", REGISTER_X87STATUS},        // likewise
    {"extrq insertq", XTRACE_REG_NONE},    // it has them not read the destination, but they do
    // From 4.1 on, it has these read the destination, of which they only keep a part.
    {"movhps movhpd movlps movlpd movhlps movlhps roundss roundsd sqrtss sqrtsd rsqrtss rcpss",
     XTRACE_REG_NONE},
};

static void remove_register(xtrace_reg *list, uint8_t *count, xtrace_reg reg)
{
    xtrace_reg *found = memchr(list, reg, *count);

    if (found)
        memmove(found, found + 1, list + --*count - found);
}

static struct xtrace_op view_without(struct draft *draft, xtrace_reg reg)
{
    remove_register(draft->reads, &draft->op.read_count, reg);
    remove_register(draft->writes, &draft->op.write_count, reg);
    return view(draft);
}

static bool are_registers_excused(struct draft from_capstone, struct draft from_zydis)
{
    for (size_t i = 0; i < COUNT_OF(excuses); i++) {
        if (patterns_match(excuses[i].mnemonics, from_zydis.op.mnemonic)) {
            xtrace_reg reg = excuses[i].reg ? excuses[i].reg : from_zydis.writes[0];
            struct xtrace_op capstone = view_without(&from_capstone, reg);
            struct xtrace_op zydis = view_without(&from_zydis, reg);

            return same_registers(&capstone, &zydis);
        }
    }
    return false;
}

static void print_side(const char *side, const struct xtrace_op *op)
{
    char text[DESCRIPTION_SIZE];

    printf("  %-8s %u bytes, %s, %s\n", side, op->length, op->extension, describe(op, text));
}

static void print_difference(const uint8_t *bytes, const struct xtrace_op *capstone,
                             const struct xtrace_op *zydis)
{
    static struct map printed;

    if (!map_add_key(&printed, (uintptr_t)zydis->mnemonic))
        return;
    for (unsigned i = 0; i < zydis->length; i++)
        printf("%02x", bytes[i]);
    putchar('\n');
    print_side("Capstone", capstone);
    print_side("Zydis", zydis);
}

size_t compare(const uint8_t *bytes, size_t size, struct totals *totals)
{
    static struct decoder decoder;
    struct draft from_capstone = {.decoder = &decoder}, from_zydis = {.decoder = &decoder};

    if (size > XTRACE_MAX_LENGTH)
        size = XTRACE_MAX_LENGTH;

    // Capstone goes first, so that invalid bytes test its path too.
    bool described = corrected_describe(bytes, size, &from_capstone);

    if (!zydis_describe(bytes, size, &from_zydis)) {
        totals->invalid++;
        return 1;
    }
    // From 4.1 on, Zydis knows prefetchit0 and prefetchit1, which Capstone takes for nops.
    if (described && strcmp(from_zydis.op.extension, "icache_prefetch") == 0) {
        totals->excused++;
        return from_zydis.op.length;
    }
    if (!described) {
        totals->needed_zydis++;
        return from_zydis.op.length;
    }

    struct xtrace_op capstone = view(&from_capstone), zydis = view(&from_zydis);

    totals->compared++;
    bool rest_agrees = same_but_for_registers(&capstone, &zydis);

    if (rest_agrees && same_registers(&capstone, &zydis))
        return zydis.length;
    if (rest_agrees && are_registers_excused(from_capstone, from_zydis)) {
        totals->excused++;
    } else {
        totals->different++;
        print_difference(bytes, &capstone, &zydis);
    }
    return zydis.length;
}
