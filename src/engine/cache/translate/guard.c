// Guards. Code that can change with no system call compares its own bytes before it runs them.
// Write-protecting it instead would make the program's own `read` into it fail.
//
// A path is compared a stretch at a time: up to where a store could change the next bytes, or to a
// branch, unless the path is hot. `cmp` is much the cheapest way, but changes the flags. So a
// stretch has two guards: one at its start, which does without `cmp`, for the bytes up to an
// instruction that kills the flags; and one in front of that instruction for the rest.

#include "engine/cache/translate/exit_stub.h"
#include "engine/cache/translate/instrumentation.h"

// Instructions, by index. `killer` is `end` if none kills the flags.
struct stretch {
    unsigned first, killer, end;
};

// Bytes that are compared in one go, and the first instruction that is not compared without them.
struct comparison {
    uint64_t address, value;
    uint8_t size, instr;
};

struct comparisons {
    unsigned count;
    struct comparison items[2 * FRAGMENT_MOST_INSTRS];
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
static unsigned cut_row(struct comparisons *comparisons, const struct fragment_instr *instrs,
                        unsigned first, unsigned end)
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
        // The last comparison overlaps the one before, since what follows the code may be data.
        unsigned at = next + step > size ? size - step : next;
        struct comparison *comparison = &comparisons->items[comparisons->count++];

        *comparison =
            (struct comparison){.address = address + at, .size = step, .instr = owners[next]};
        memcpy(&comparison->value, bytes + at, step);
    }
    return i;
}

static void cut(struct comparisons *comparisons, const struct fragment_instr *instrs,
                struct stretch stretch)
{
    comparisons->count = 0;
    for (unsigned i = stretch.first; i < stretch.end;)
        i = instrs[i].changeable ? cut_row(comparisons, instrs, i, stretch.end) : i + 1;
}

static uint32_t place_guards(struct translator *translator, struct fragment *fragment,
                             struct fragment_plan *plan)
{
    struct fragment_instr *instrs = fragment->instrs;
    struct comparisons comparisons;

    (void)translator;
    (void)plan;
    if (fragment->origin)
        skip_compared(instrs, fragment->instr_count);
    for (unsigned i = 0; i < fragment->instr_count;) {
        if (!instrs[i].changeable) {
            i++;
            continue;
        }

        struct stretch stretch = stretch_from(fragment, i);
        cut(&comparisons, instrs, stretch);
        instrs[i].begins_stretch = true;
        instr_instrument(&instrs[i], INSTRUMENT_GUARD);
        if (comparisons.count && comparisons.items[comparisons.count - 1].instr > stretch.killer)
            instr_instrument(&instrs[stretch.killer], INSTRUMENT_GUARD);
        i = stretch.end;
    }
    return 0;
}

static void compare_without_flags(struct emitter *emitter, const struct comparison *comparison,
                                  uint32_t stale)
{
    struct zone *out = emitter->out;

    x86_set(out, R11, comparison->address);
    x86_load_at(out, R11, x86_at(R11, 0), comparison->size);
    emit_compare_target(emitter, comparison->value);

    uint32_t same = x86_skip(out, X86_JRCXZ);
    x86_jump(out, X86_ALWAYS, stale);
    x86_land(out, same);
}

// `base` is what r11 holds, or 0 if nothing of use.
static void compare(struct zone *out, const struct comparison *comparison, uint64_t *base,
                    uint32_t stale)
{
    if (!*base || !x86_fits_32(comparison->address - *base))
        x86_set(out, R11, *base = comparison->address);

    x86_set(out, RCX, comparison->value);
    x86_compare(out, RCX, x86_at(R11, (int32_t)(comparison->address - *base)), comparison->size);
    x86_jump(out, X86_NOT_EQUAL, stale);
}

static void emit_guard(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    struct comparisons comparisons;
    unsigned first = index;
    uint64_t base = 0;

    // One at a time, since the fragment may be entered after either: see entry_place.
    emit_spill(emitter, BIT(RCX));
    emit_spill(emitter, BIT(R11));

    uint32_t stale = exit_add_check(emitter, fragment, index, EXIT_STALE);

    while (!fragment->instrs[first].begins_stretch)
        first--;

    struct stretch stretch = stretch_from(fragment, first);
    cut(&comparisons, fragment->instrs, stretch);
    for (const struct comparison *comparison = comparisons.items;
         comparison < comparisons.items + comparisons.count; comparison++) {
        if (comparison->instr <= stretch.killer && index == stretch.first)
            compare_without_flags(emitter, comparison, stale);
        else if (comparison->instr > stretch.killer && index == stretch.killer)
            compare(emitter->out, comparison, &base, stale);
    }
}

const struct instrumentation guard_instrumentation = {
    .plan = place_guards,
    .adds_exits = true,
    .before_instr = emit_guard,
};
