#include "engine/cache/translate/span_checks.h"

#include "engine/cache/translate/instrumentation.h"
#include "engine/cache/translate/routines.h"
#include "engine/cache/translate/variable_work.h"

#define SPAN_SLOT(field) (SPAN_MEMORY_SLOT + (uint32_t)offsetof(struct span_memory, field))

enum { WORD = sizeof(uint64_t), MOST_CHECK_BYTES = 144, MOST_FRAME_BYTES = 192 };

// The two spilled registers that a check works with.
struct span_scratch {
    enum general address, index;
};

static uint32_t slot_of_saved(unsigned number)
{
    return SPAN_SLOT(saved_terms) + WORD * number;
}

// 0 if the term's value is in its register.
static uint32_t slot_of_term(const struct emitter *emitter, unsigned term)
{
    if (term >= FIRST_SAVED_TERM)
        return slot_of_saved(term - FIRST_SAVED_TERM);
    return emitter->state.spilled & BIT(term) ? SPILL_SLOT(term) : 0;
}

static enum general fetch_term(const struct emitter *emitter, unsigned term, enum general spare)
{
    uint32_t slot = slot_of_term(emitter, term);

    if (slot)
        x86_load(emitter->out, spare, slot);
    return slot ? spare : term;
}

// Leaves the span's address in scratch.address.
static void load_address(const struct emitter *emitter, const struct span_formula *span,
                         struct span_scratch scratch)
{
    struct zone *out = emitter->out;
    bool is_near = x86_fits_32(span->offset);
    struct x86_address sum = {.has_base = span->base != TERM_NONE,
                              .scale = span->scale,
                              .displacement = is_near ? (int32_t)span->offset : 0};

    if (sum.has_base)
        sum.base = fetch_term(emitter, span->base, scratch.address);
    if (sum.scale)
        sum.index = fetch_term(emitter, span->index, scratch.index);
    if (!sum.has_base && !sum.scale) {
        x86_set(out, scratch.address, span->offset);
    } else if (sum.base != scratch.address || sum.scale || span->offset) {
        x86_load_address(out, scratch.address, sum);
        if (!is_near) {
            x86_set(out, scratch.index, span->offset);
            x86_sum(out, scratch.address, scratch.address, scratch.index);
        }
    }
    if (span->uses_fs)
        x86_compute(out, X86_ADD, scratch.address, x86_slot(SLOT(fs_base)));
}

static void load_entry_number(struct zone *out, enum general number, enum general address)
{
    x86_rotate_right(out, number, address, SPAN_LINE_BITS);
    x86_move(out, number, number, sizeof(uint16_t));
}

// Sets the routine's arguments to the parts that were accessed, or goes `back` if none was.
static void pass_parts(struct emitter *aside, const struct span_formula *span,
                       struct span_scratch scratch, uint32_t back)
{
    struct zone *out = aside->out;
    enum general start = scratch.address, size = scratch.index;

    x86_load(out, size, slot_of_term(aside, span->parts));
    x86_find_lowest_bit(out, start, size);
    x86_jump(out, X86_EQUAL, back);
    x86_find_highest_bit(out, size, size);
    x86_compute_with(out, X86_SUB, size, start);
    x86_multiply(out, size, span->part_size);
    x86_multiply(out, start, span->part_size);
    x86_compute(out, X86_ADD, start, x86_slot(SPAN_SLOT(address)));
    x86_store(out, SPAN_SLOT(address), start);
    x86_set(out, scratch.address, span_make(back, span->part_size));
    x86_sum(out, scratch.address, scratch.address, size);
}

// A masked span is known if all of its operand is.
static void check_span(struct emitter *emitter, struct emitter *aside,
                       const struct span_formula *span, struct span_scratch scratch)
{
    struct zone *out = emitter->out;
    struct x86_address entry = x86_in_table(SPAN_SLOT(filter), scratch.index);

    load_address(emitter, span, scratch);
    if (span->base == TERM_NONE && !span->scale && !span->uses_fs)
        entry = x86_slot(SPAN_SLOT(filter) +
                         WORD * ((span->offset >> SPAN_LINE_BITS) % FILTER_ENTRIES));
    else
        load_entry_number(out, scratch.index, scratch.address);
    x86_compute(out, X86_SUB, scratch.address, entry);
    x86_compute_value(out, X86_CMP, scratch.address, 2 * SPAN_MOST_BYTES - span->size);
    x86_jump(out, X86_ABOVE, aside->out->at);

    load_address(aside, span, scratch);
    x86_store(aside->out, SPAN_SLOT(address), scratch.address);
    if (span->part_size)
        pass_parts(aside, span, scratch, out->at);
    else
        x86_set(aside->out, scratch.address, span_make(out->at, span->size));
    x86_store(aside->out, SPAN_SLOT(caller), scratch.address);
    x86_jump(aside->out, X86_ALWAYS, ROUTINES_FOR_MODELS);
}

// The flags must be dead or saved.
static void check_spans(struct emitter *emitter, const struct span_list *list,
                        struct span_scratch scratch)
{
    struct emitter aside = *emitter;

    aside.out = &emitter->translator->arena.aside;
    zone_reserve(aside.out, list->unchecked * MOST_CHECK_BYTES);
    zone_add_state(aside.out, aside.state);
    for (unsigned i = 0; i < list->count; i++) {
        if (!list->spans[i].is_checked)
            check_span(emitter, &aside, &list->spans[i], scratch);
    }
}

static uint16_t registers_needed(const struct span_list *list)
{
    unsigned registers = 0;

    for (const struct span_formula *span = list->spans; span < list->spans + list->count; span++) {
        if (!span->is_checked)
            registers |= (span->base < GENERAL_COUNT ? BIT(span->base) : 0) |
                         (span->index < GENERAL_COUNT ? BIT(span->index) : 0);
    }
    return registers;
}

// A register that is spilled already, or else the one that the program can spare the longest.
static enum general take_scratch(struct emitter *emitter, const struct fragment *fragment,
                                 const struct span_list *list, uint16_t forbidden)
{
    uint16_t idle = ~(forbidden | BIT(RSP));

    if (idle & ~registers_needed(list))
        idle &= ~registers_needed(list) | emitter->state.spilled;
    if (idle & emitter->state.spilled)
        idle &= emitter->state.spilled;
    for (unsigned i = 0; i < fragment->instr_count; i++) {
        const struct fragment_instr *instr =
            &fragment->instrs[(list->done + i) % fragment->instr_count];

        if (idle & ~code_shape(instr->code)->used)
            idle &= ~code_shape(instr->code)->used;
    }

    // Compilers use r11 last, and next to it the other registers that a call may change.
    uint16_t favoured = idle & (BIT(R11 + 1) - 1) ? idle & (BIT(R11 + 1) - 1) : idle;
    enum general reg = 31 - __builtin_clz(favoured);
    emit_spill(emitter, BIT(reg));
    return reg;
}

static uint32_t pick_instrs(struct translator *translator, struct fragment *fragment,
                            struct fragment_plan *plan)
{
    struct span_list list;
    uint32_t checks = 0;

    (void)plan;
    (void)translator;
    span_list_init(&list, fragment, 0);
    for (struct fragment_instr *instr = fragment->instrs; list.done < fragment->instr_count;
         instr++) {
        unsigned due = instr_checks_spans(instr) ? list.unchecked : 0;

        if (span_list_advance(&list, fragment) || due || instr_saves_lanes(instr))
            instr_instrument(instr, INSTRUMENT_SPANS);
        checks += due;
    }
    return MOST_FRAME_BYTES + (checks + list.unchecked) * MOST_CHECK_BYTES;
}

static void check_or_save(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    struct span_list list;

    span_list_init(&list, fragment, index);
    if (list.unchecked && instr_checks_spans(&fragment->instrs[index])) {
        enum general address = take_scratch(emitter, fragment, &list, 0);

        check_spans(
            emitter, &list,
            (struct span_scratch){address, take_scratch(emitter, fragment, &list, BIT(address))});
    }

    unsigned number = list.saved_terms;
    if (instr_saves_lanes(&fragment->instrs[index])) {
        variable_work_note_mask(emitter, code_insn(fragment->instrs[index].code)->op, NULL);
        x86_store(emitter->out, slot_of_saved(number++), RCX);
    }
    for (unsigned left = span_list_advance(&list, fragment); left; left &= left - 1) {
        emit_restore(emitter, BIT(__builtin_ctz(left)));
        x86_store(emitter->out, slot_of_saved(number++), __builtin_ctz(left));
    }
}

// An exit's path record, if it has one, tells of all its accesses.
static uint32_t plan_exit_checks(struct translator *translator, struct exit *exit)
{
    struct span_list list;

    (void)translator;
    if (exit->path)
        return 0;
    span_list_init(&list, exit->from, exit->done);
    return list.unchecked ? MOST_FRAME_BYTES + list.unchecked * MOST_CHECK_BYTES : 0;
}

static void check_at_exit(struct emitter *emitter, struct exit *exit, struct onward onward)
{
    struct span_list list;

    span_list_init(&list, exit->from, exit->done);
    emit_spill(emitter, BIT(RAX));

    enum general index = emit_spill_any(emitter, BIT(RAX), onward.busy | registers_needed(&list));
    emit_save_flags(emitter);
    check_spans(emitter, &list, (struct span_scratch){RAX, index});
    emit_restore_flags(emitter);
}

const struct instrumentation span_instrumentation = {
    .plan = pick_instrs,
    .before_instr = check_or_save,
    .plan_exit = plan_exit_checks,
    .at_exit = check_at_exit,
};

// The filter comes before the log: see span_log_forget.
static void enter_and_log(struct zone *out)
{
    x86_load(out, RCX, SPAN_SLOT(address));
    x86_load(out, RAX, SPAN_SLOT(caller));
    x86_compute_value(out, X86_AND, RAX, SPAN_MOST_BYTES - 1);
    x86_load_address(out, RDX, x86_at_sum(RCX, RAX, -SPAN_MOST_BYTES));
    x86_compute_value(out, X86_AND, RDX, -SPAN_MOST_BYTES);
    load_entry_number(out, RCX, RCX);
    x86_load_at(out, RBX, x86_in_table(SPAN_SLOT(filter), RCX), WORD);
    x86_compute_with(out, X86_SUB, RBX, RDX);
    x86_compute_value(out, X86_CMP, RBX, SPAN_MOST_BYTES + 1);

    uint32_t is_known = x86_jump(out, X86_BELOW, out->at); // as the parts of a masked one may be
    x86_store_at(out, x86_in_table(SPAN_SLOT(filter), RCX), RDX);
    x86_load(out, RDX, SPAN_SLOT(address));
    x86_shift(out, RDX, SPAN_LINE_BITS);
    x86_compute_with(out, X86_OR, RDX, RAX);
    x86_load(out, RCX, SPAN_SLOT(logged));
    x86_store_at(out, x86_in_table(SPAN_SLOT(log), RCX), RDX);
    x86_count_up(out, RCX);
    x86_store(out, SPAN_SLOT(logged), RCX);
    x86_compute_value(out, X86_CMP, RCX, LOGGED_SPANS);

    uint32_t has_room = x86_jump(out, X86_BELOW, out->at);
    x86_trap(out);
    x86_redirect(out->arena, is_known, out->at);
    x86_redirect(out->arena, has_room, out->at);
}

// The inline models are never on at the same time, so it has the place of their routines.
void span_routine_write(struct translator *translator)
{
    struct zone out = {&translator->arena, ROUTINES_FOR_MODELS, ARENA_SYSCALL_TABLE};

    if (!translator->sink->spans)
        return;
    zone_add_state(&out, (struct state_entry){.kind = STATE_FILTERING});
    for (unsigned reg = 0; reg < SPAN_ROUTINE_REGISTERS; reg++)
        x86_store(&out, SPAN_SLOT(routine_spilled) + WORD * reg, reg);
    zone_add_state(&out, (struct state_entry){.kind = STATE_FILTERING, .done = 1});
    enter_and_log(&out);
    x86_load(&out, RAX, SPAN_SLOT(caller));
    x86_shift(&out, RAX, -SPAN_LINE_BITS);
    x86_address_of(&out, RCX, 0);
    x86_sum(&out, RAX, RAX, RCX);
    x86_store(&out, SPAN_SLOT(resume_at), RAX);
    for (unsigned reg = 0; reg < SPAN_ROUTINE_REGISTERS; reg++)
        x86_load(&out, reg, SPAN_SLOT(routine_spilled) + WORD * reg);
    x86_jump_through(&out, SPAN_SLOT(resume_at));
}
