#include "engine/cache/translate/span_list.h"

#include <assert.h>

#include "decode/idioms.h"
#include "decode/masks.h"
#include "decode/registers.h"
#include "path/line_span.h"

static uint16_t bit_of_term(unsigned term)
{
    return term < GENERAL_COUNT ? BIT(term) : 0;
}

static uint16_t registers_of(const struct span_formula *span)
{
    return bit_of_term(span->base) | bit_of_term(span->index);
}

static struct span_formula formula_of(const struct code *code,
                                      const struct xtrace_memory_operand *memory)
{
    bool is_relative = memory->base == REGISTER_RIP;

    return (struct span_formula){
        .offset = memory->displacement + (is_relative ? code_next(code) : 0),
        .base = memory->base && !is_relative ? memory->base - REGISTER_RAX : TERM_NONE,
        .index = memory->index ? memory->index - REGISTER_RAX : TERM_NONE,
        .scale = memory->index ? memory->scale : 0,
        .size = memory->size,
        .uses_fs = memory->segment,
    };
}

// The first and the last byte of a span are accessed, and it is too short to have a line between.
static bool absorbs(struct span_formula *span, const struct span_formula *added)
{
    int64_t distance = (int64_t)(added->offset - span->offset);

    if (span->part_size || added->part_size || span->base != added->base ||
        span->index != added->index || span->scale != added->scale ||
        span->uses_fs != added->uses_fs || distance < -SPAN_MOST_BYTES ||
        distance > SPAN_MOST_BYTES)
        return false;

    int64_t start = distance < 0 ? distance : 0;
    int64_t end = distance + added->size > span->size ? distance + added->size : span->size;
    if (end - start > (span->is_checked ? span->size : SPAN_MOST_BYTES))
        return false;
    span->offset += start;
    span->size = end - start;
    return true;
}

static void add_span(struct span_list *list, struct span_formula added)
{
    for (unsigned i = 0; i < list->count; i++) {
        if (absorbs(&list->spans[i], &added))
            return;
    }
    assert(list->count < MOST_SPANS);
    list->spans[list->count++] = added;
    list->unchecked++;
    list->registers |= registers_of(&added);
}

static void move_register(struct span_list *list, unsigned reg, int64_t amount)
{
    for (struct span_formula *span = list->spans; span < list->spans + list->count; span++)
        span->offset -= amount * ((span->base == reg) + (span->index == reg ? span->scale : 0));
}

// True if the register has to be saved. A span that is checked already is simply forgotten.
static bool lose_register(struct span_list *list, unsigned reg)
{
    unsigned kept = 0, saved = FIRST_SAVED_TERM + list->saved_terms;
    bool is_needed = false;

    for (unsigned i = 0; i < list->count; i++) {
        struct span_formula span = list->spans[i];

        if (registers_of(&span) & BIT(reg)) {
            if (span.is_checked)
                continue;
            span.base = span.base == reg ? saved : span.base;
            span.index = span.index == reg ? saved : span.index;
            is_needed = true;
        }
        list->spans[kept++] = span;
    }
    list->count = kept;
    list->registers &= ~BIT(reg);
    list->saved_terms += is_needed;
    return is_needed;
}

bool instr_saves_lanes(const struct fragment_instr *instr)
{
    const struct xtrace_op *op = code_insn(instr->code)->op;

    return op->mask.access == XTRACE_ACCESS_LANES && accesses_are_spans(op);
}

static void add_accesses(struct span_list *list, const struct fragment_instr *instr,
                         const struct xtrace_op *op)
{
    unsigned parts = instr_saves_lanes(instr) ? FIRST_SAVED_TERM + list->saved_terms++ : 0;

    for (unsigned i = 0; i < op->memory_count; i++) {
        struct span_formula span = formula_of(instr->code, &op->memory[i]);

        span.parts = parts;
        span.part_size = parts ? mask_access_size(op) : 0;
        if (op->memory[i].read || op->memory[i].written)
            add_span(list, span);
    }
}

uint16_t span_list_advance(struct span_list *list, const struct fragment *fragment)
{
    const struct fragment_instr *instr = &fragment->instrs[list->done++];
    const struct xtrace_op *op = code_insn(instr->code)->op;
    uint16_t saved = 0;

    if (list->unchecked && instr_checks_spans(instr)) {
        for (unsigned i = 0; i < list->count; i++)
            list->spans[i].is_checked = true;
        list->unchecked = 0;
    }
    if (op->memory_count && accesses_are_spans(op))
        add_accesses(list, instr, op);
    for (unsigned left = code_shape(instr->code)->written & list->registers; left;
         left &= left - 1) {
        unsigned reg = __builtin_ctz(left);
        int64_t amount;

        if (idiom_moves_by_constant(op, reg, &amount))
            move_register(list, reg, amount);
        else if (lose_register(list, reg))
            saved |= BIT(reg);
    }
    return saved;
}

void span_list_init(struct span_list *list, const struct fragment *fragment, unsigned done)
{
    list->done = list->count = list->unchecked = list->saved_terms = list->registers = 0;
    while (list->done < done)
        span_list_advance(list, fragment);
}
