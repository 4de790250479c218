#include "engine/cache/guard.h"

// Whether the leg after this one is compared together with it.
static bool covers_next(const struct fragment *fragment, unsigned index)
{
    const struct leg *leg = &fragment->legs[index];

    return index + 1 < fragment->leg_count && leg[0].changeable && leg[1].changeable &&
           code_shape(leg->code)->kind == SHAPE_PLAIN && !code_shape(leg->code)->stores;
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

// Leaves 0 in rcx if the `size` bytes at the address are the expected ones.
static void compare(struct stream *out, uint64_t address, const uint8_t *expected, unsigned size)
{
    uint64_t value = 0;

    memcpy(&value, expected, size);
    if (size == 8)
        X86(out, 0x48);
    else if (size == 2)
        X86(out, 0x66);
    X86(out, size == 1 ? 0xa0 : 0xa1); // mov al, ax, eax or rax, [a 64-bit address]
    x86_u64(out, address);
    if (size < 4)
        X86(out, 0x0f, size == 1 ? 0xb6 : 0xb7, 0xc0); // movzx eax, al or ax
    x86_set(out, RCX, -value);
    x86_sum(out, RCX, RAX, RCX);
}

void guard_emit(struct emitter *emitter, struct fragment *fragment, unsigned index, uint32_t stale)
{
    struct stream *out = emitter->out;
    uint8_t expected[MOST_LEGS * XTRACE_MAX_LENGTH];
    unsigned size = guard_size(fragment, index), piece = sizeof(uint64_t);

    for (unsigned at = 0, i = index; at < size; at += fragment->legs[i++].code->encoding->size)
        memcpy(expected + at, fragment->legs[i].code->encoding->bytes,
               fragment->legs[i].code->encoding->size);
    while (piece > size && piece > 1)
        piece /= 2;

    emit_state_in(emitter, MARK_BEFORE, fragment, index);
    emit_borrow(emitter, BIT(RAX) | BIT(RCX));
    for (unsigned next = 0; next < size; next += piece) {
        // The last piece overlaps the one before, since what follows the code may be data.
        unsigned at = next + piece > size ? size - piece : next;

        compare(out, fragment_address(fragment, index) + at, expected + at, piece);

        uint32_t same = x86_skip(out, X86_JRCXZ);
        x86_jump(out, X86_ALWAYS, stale);
        x86_land(out, same);
    }
    emit_give_back(emitter);
}
