#include "engine/cache/measured.h"

#include "engine/cache/routines.h"

static void emit_work(struct emitter *emitter, const struct leg *leg)
{
    emit_state(emitter, MARK_WORKING);
    x86_bytes(emitter->out, leg->code->encoding->bytes, leg->code->encoding->size);
    emit_state(emitter, MARK_WORKED);
    emit_borrow(emitter, BIT(RAX) | BIT(RCX));
}

// The last instruction commits it.
static void add_rcx(struct stream *out, uint32_t counter)
{
    x86_load(out, RAX, COUNTER_SLOT(counter));
    x86_sum(out, RAX, RAX, RCX);
    x86_store(out, COUNTER_SLOT(counter), RAX);
}

void measured_emit_repeat(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    struct stream *out = emitter->out;
    struct leg *leg = &fragment->legs[index];

    leg->counter = fragment_add_counter(emitter->cache, fragment);
    fragment_add_counter(emitter->cache, fragment);
    emit_state_in(emitter, MARK_BEFORE, fragment, index);
    x86_store(out, SLOT(before), RCX);
    emit_work(emitter, leg);

    x86_load(out, RAX, SLOT(before));
    X86(out, 0x48, 0xf7, 0xd1);             // not rcx
    X86(out, 0x48, 0x8d, 0x4c, 0x08, 0x01); // lea rcx, [rax + rcx + 1]
    uint32_t idle = x86_skip(out, X86_JRCXZ);
    add_rcx(out, leg->counter);
    emit_state_in(emitter, MARK_BEFORE, fragment, index + 1);
    uint32_t counted = x86_skip(out, X86_JMP_SHORT);

    x86_land(out, idle);
    emit_state_in(emitter, MARK_WORKED, fragment, index);
    emit_count_through(emitter, leg->counter + 1, RAX);
    x86_land(out, counted);
    emit_state_in(emitter, MARK_BEFORE, fragment, index + 1);
    emit_give_back(emitter);
}

// vmovmskps or vmovmskpd ecx, of the mask as a ymm register.
static void load_mask_bits(struct stream *out, unsigned mask_register, size_t element_size)
{
    X86(out, 0xc4, mask_register < 8 ? 0xe1 : 0xc1, element_size == 8 ? 0x7d : 0x7c, 0x50,
        0xc8 | (mask_register & 7));
}

void measured_emit_gather(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    struct stream *out = emitter->out;
    struct leg *leg = &fragment->legs[index];
    const struct xtrace_memory_operand *operand = &code_record(leg->code)->op->memory[0];

    leg->counter = fragment_add_counter(emitter->cache, fragment);
    emit_state_in(emitter, MARK_BEFORE, fragment, index);
    emit_borrow(emitter, BIT(RAX) | BIT(RCX));
    load_mask_bits(out, code_shape(leg->code)->mask_register, operand->size);
    x86_address_of(out, RAX, ROUTINES_LANE_TABLE(operand->lanes));
    X86(out, 0x0f, 0xb6, 0x0c, 0x08); // movzx ecx, byte [rax + rcx]
    x86_store(out, SLOT(before), RCX);
    emit_give_back(emitter);
    emit_work(emitter, leg);

    x86_load(out, RCX, SLOT(before));
    add_rcx(out, leg->counter);
    emit_state_in(emitter, MARK_BEFORE, fragment, index + 1);
    emit_give_back(emitter);
}
