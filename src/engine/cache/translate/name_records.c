// Copies a region's name into the ring: see engine/code/region_marks.h. A thread that stops after
// the copy makes it again, which does no harm.
#include "engine/cache/translate/context_layout.h"
#include "engine/cache/translate/instrumentation.h"
#include "engine/code/region_marks.h"

static uint32_t pick_beginnings(struct translator *translator, struct fragment *fragment,
                                struct fragment_plan *plan)
{
    struct fragment_instr *last =
        fragment->instr_count ? &fragment->instrs[fragment->instr_count - 1] : NULL;

    (void)translator;
    (void)plan;
    if (last && code_begins_region(last->code))
        instr_instrument(last, INSTRUMENT_NAME);
    return 0; // the copy fits in INSTRUMENTED_BYTES
}

// Loads byte rax of the name into rcx. With a length, rdx counts down to the terminator.
static void load_byte(struct zone *out, bool has_length)
{
    uint32_t at_end = 0;

    if (has_length) {
        x86_move(out, RCX, RDX, sizeof(uint64_t));
        at_end = x86_skip(out, X86_JRCXZ);
        x86_offset(out, RDX, RDX, -1);
    }
    x86_load_at(out, RCX, x86_at_sum(RDI, RAX, 0), 1);
    if (has_length)
        x86_land(out, at_end);
}

// A name that is too long traps, and one that cannot be read faults. The mark is then stepped.
static void copy_name(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    struct zone *out = emitter->out;
    struct x86_address place = x86_at_slot(RSI, sizeof(uint64_t));

    place.index = RAX;
    place.scale = 1;
    emit_restore(emitter, BIT(RDI) | BIT(RDX));
    emit_spill(emitter, BIT(RAX) | BIT(RCX) | BIT(RDX) | BIT(RSI));
    x86_load(out, RSI, SLOT(head));
    x86_store_value_at(out, x86_at_slot(RSI, 0), NAME_RECORD);
    x86_set(out, RAX, 0);

    uint32_t next_byte = out->at;
    load_byte(out, code_region_mark(fragment->instrs[index].code) == BEGINS_WITH_BYTES);
    x86_store_at(out, place, RCX);

    uint32_t copied = x86_skip(out, X86_JRCXZ);
    x86_offset(out, RAX, RAX, 1);
    x86_offset(out, RCX, RAX, 1 - NAME_RECORD_TEXT);
    x86_jump_short(out, X86_LOOP, next_byte);
    x86_trap(out);
    x86_land(out, copied);
    x86_offset(out, RSI, RSI, NAME_RECORD_WORDS * sizeof(uint64_t));
    x86_store(out, SLOT(head), RSI);
}

const struct instrumentation name_instrumentation = {
    .plan = pick_beginnings,
    .before_instr = copy_name,
};
