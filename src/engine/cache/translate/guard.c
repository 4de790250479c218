#include "engine/cache/translate/guard.h"

// Instructions, by index. `killer` is `end` if none kills the flags.
struct stretch {
    unsigned first, killer, end;
};

// Bytes that are compared in one go, and the first instruction that is not compared without them.
struct guarded_bytes {
    uint64_t address, value;
    uint8_t size, instr;
};

struct pieces {
    unsigned count;
    struct guarded_bytes items[2 * FRAGMENT_MOST_INSTRS];
};

// What has been compared, with no store since, need not be compared again.
static void skip_compared(struct fragment_instr *instrs, unsigned count)
{
    for (unsigned i = 0, since = 0; i < count; i++) {
        for (unsigned earlier = since; instrs[i].changeable && earlier < i; earlier++)
            instrs[i].changeable = instrs[earlier].code != instrs[i].code;
        if (code_shape(instrs[i].code)->may_change_code)
            since = i + 1;
    }
}

static bool ends_stretch(const struct fragment *fragment, const struct fragment_instr *instr)
{
    const struct shape *shape = code_shape(instr->code);

    if (shape->kind == SHAPE_JUMP || shape->kind == SHAPE_CONDITIONAL)
        return !fragment->origin;
    return shape->kind != SHAPE_PLAIN || shape->may_change_code;
}

static bool kills_all_flags(const struct fragment_instr *instr)
{
    return shape_kills_flags(code_shape(instr->code)) && !code_shape(instr->code)->keeps_carry;
}

static struct stretch stretch_from(const struct fragment *fragment, unsigned first)
{
    struct stretch stretch = {first, first, first + 1};

    while (stretch.end < fragment->instr_count &&
           !ends_stretch(fragment, &fragment->instrs[stretch.end - 1]))
        stretch.end++;
    while (stretch.killer < stretch.end && !kills_all_flags(&fragment->instrs[stretch.killer]))
        stretch.killer++;
    return stretch;
}

// For instructions that follow each other in memory. Returns the first that does not, or `end`.
static unsigned cut_row(struct pieces *pieces, const struct fragment_instr *instrs, unsigned first,
                        unsigned end)
{
    uint8_t bytes[FRAGMENT_MOST_INSTRS * XTRACE_MAX_LENGTH], owners[sizeof bytes];
    uint64_t address = instrs[first].code->insn.address;
    unsigned size = 0, step = sizeof(uint64_t), i = first;

    for (; i < end && instrs[i].changeable && instrs[i].code->insn.address == address + size; i++) {
        memcpy(bytes + size, instrs[i].code->bytes, code_shape(instrs[i].code)->length);
        memset(owners + size, (int)i, code_shape(instrs[i].code)->length);
        size += code_shape(instrs[i].code)->length;
    }
    while (step > size && step > 1)
        step /= 2;
    for (unsigned next = 0; next < size; next += step) {
        // The last piece overlaps the one before, since what follows the code may be data.
        unsigned at = next + step > size ? size - step : next;
        struct guarded_bytes *piece = &pieces->items[pieces->count++];

        *piece =
            (struct guarded_bytes){.address = address + at, .size = step, .instr = owners[next]};
        memcpy(&piece->value, bytes + at, step);
    }
    return i;
}

static void cut(struct pieces *pieces, const struct fragment_instr *instrs, struct stretch stretch)
{
    pieces->count = 0;
    for (unsigned i = stretch.first; i < stretch.end;)
        i = instrs[i].changeable ? cut_row(pieces, instrs, i, stretch.end) : i + 1;
}

void guard_place(struct fragment *fragment)
{
    struct fragment_instr *instrs = fragment->instrs;
    struct pieces pieces;

    if (fragment->origin)
        skip_compared(instrs, fragment->instr_count);
    for (unsigned i = 0; i < fragment->instr_count;) {
        if (!instrs[i].changeable) {
            i++;
            continue;
        }

        struct stretch stretch = stretch_from(fragment, i);
        cut(&pieces, instrs, stretch);
        instrs[i].has_guard = instrs[i].begins_stretch = true;
        if (pieces.count && pieces.items[pieces.count - 1].instr > stretch.killer)
            instrs[stretch.killer].has_guard = true;
        i = stretch.end;
    }
}

void guard_spill(struct emitter *emitter)
{
    emit_spill(emitter, BIT(RCX));
    emit_spill(emitter, BIT(R11));
}

static void compare_without_flags(struct emitter *emitter, const struct guarded_bytes *piece,
                                  uint32_t stale)
{
    struct zone *out = emitter->out;

    x86_set(out, R11, piece->address);
    // mov or movzx r11, [r11]
    X86(out, piece->size == sizeof(uint64_t) ? 0x4d : 0x45);
    if (piece->size < sizeof(uint32_t))
        X86(out, 0x0f, piece->size == 1 ? 0xb6 : 0xb7, 0x1b);
    else
        X86(out, 0x8b, 0x1b);
    emit_compare_target(emitter, piece->value);

    uint32_t same = x86_skip(out, X86_JRCXZ);
    x86_jump(out, X86_ALWAYS, stale);
    x86_land(out, same);
}

// `base` is what r11 holds, or 0 if nothing of use.
static void compare(struct zone *out, const struct guarded_bytes *piece, uint64_t *base,
                    uint32_t stale)
{
    if (!*base || !x86_fits_32(piece->address - *base))
        x86_set(out, R11, *base = piece->address);

    int32_t distance = (int32_t)(piece->address - *base);
    bool is_near = distance == (int8_t)distance;

    x86_set(out, RCX, piece->value);
    // cmp rcx, [r11 + distance], in the piece's size
    if (piece->size == sizeof(uint16_t))
        X86(out, 0x66);
    X86(out, piece->size == sizeof(uint64_t) ? 0x49 : 0x41, piece->size == 1 ? 0x3a : 0x3b,
        is_near ? 0x4b : 0x8b);
    x86_bytes(out, &distance, is_near ? 1 : sizeof distance);
    x86_jump(out, X86_NOT_EQUAL, stale);
}

void guard_emit(struct emitter *emitter, const struct fragment *fragment, unsigned index,
                uint32_t stale)
{
    struct pieces pieces;
    unsigned first = index;
    uint64_t base = 0;

    while (!fragment->instrs[first].begins_stretch)
        first--;

    struct stretch stretch = stretch_from(fragment, first);
    cut(&pieces, fragment->instrs, stretch);
    for (const struct guarded_bytes *piece = pieces.items; piece < pieces.items + pieces.count;
         piece++) {
        if (piece->instr <= stretch.killer && index == stretch.first)
            compare_without_flags(emitter, piece, stale);
        else if (piece->instr > stretch.killer && index == stretch.killer)
            compare(emitter->out, piece, &base, stale);
    }
}
