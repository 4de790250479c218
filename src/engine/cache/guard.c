#include "engine/cache/guard.h"

// Whether the leg after this one is compared together with it.
static bool covers_next(const struct fragment *fragment, unsigned index)
{
    const struct leg *leg = &fragment->legs[index];
    const struct shape *shape = code_shape(leg->code);

    // A hot path usually goes on past a branch.
    return index + 1 < fragment->leg_count && leg[0].changeable && leg[1].changeable &&
           (shape->kind == SHAPE_PLAIN ? !shape->stores
                                       : shape->kind == SHAPE_CONDITIONAL && fragment->origin &&
                                             !leg->taken && !leg->often_left);
}

unsigned guard_size(const struct fragment *fragment, unsigned index)
{
    unsigned last = index;

    if (!fragment->legs[index].changeable || (index > 0 && covers_next(fragment, index - 1)))
        return 0;
    while (covers_next(fragment, last))
        last++;
    return code_next(fragment->legs[last].code) - fragment_address(fragment, index);
}

// Leaves 0 in rcx if the `size` bytes at r11 + `at` are the expected ones.
static void compare(struct stream *out, uint32_t at, const uint8_t *expected, unsigned size,
                    enum general scratch)
{
    enum general loaded = size == 8 ? scratch : RCX;
    uint64_t value = 0;

    memcpy(&value, expected, size);
    // mov or movzx loaded, [r11 + at]
    X86(out, (size == 8 ? 0x49 : 0x41) | (loaded >> 3) << 2);
    if (size < 4)
        X86(out, 0x0f, size == 1 ? 0xb6 : 0xb7);
    else
        X86(out, 0x8b);
    X86(out, (at <= INT8_MAX ? 0x43 : 0x83) | (loaded & 7) << 3);
    x86_bytes(out, &at, at <= INT8_MAX ? 1 : sizeof at);
    if (size == 8) {
        x86_set(out, RCX, -value);
        x86_sum(out, RCX, RCX, loaded);
    } else {
        X86(out, 0x8d, 0x89); // lea ecx, [rcx + ...]
        x86_u32(out, -value);
    }
}

void guard_borrow(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    emit_state_in(emitter, MARK_BEFORE, fragment, index);
    emit_borrow(emitter, LOOKUP_REGISTERS);
    if (guard_size(fragment, index) >= sizeof(uint64_t))
        emit_borrow_any(emitter, LOOKUP_REGISTERS, fragment->used);
}

void guard_emit(struct emitter *emitter, struct fragment *fragment, unsigned index, uint32_t stale)
{
    struct stream *out = emitter->out;
    uint8_t expected[MOST_LEGS * XTRACE_MAX_LENGTH];
    unsigned size = guard_size(fragment, index), piece = sizeof(uint64_t);

    for (unsigned at = 0, i = index; at < size; at += fragment->legs[i++].code->stencil->size)
        memcpy(expected + at, fragment->legs[i].code->bytes, fragment->legs[i].code->stencil->size);
    while (piece > size && piece > 1)
        piece /= 2;

    enum general scratch = piece == 8 ? emit_borrow_any(emitter, LOOKUP_REGISTERS, 0) : RCX;
    x86_set(out, R11, fragment_address(fragment, index));
    for (unsigned next = 0; next < size; next += piece) {
        // The last piece overlaps the one before, since what follows the code may be data.
        unsigned at = next + piece > size ? size - piece : next;

        compare(out, at, expected + at, piece, scratch);

        uint32_t same = x86_skip(out, X86_JRCXZ);
        x86_jump(out, X86_ALWAYS, stale);
        x86_land(out, same);
    }
}
