// Guards. Code that can change with no system call compares its own bytes before it runs them.
// Write-protecting it instead would make the program's own `read` into it fail.
//
// A path is compared a *stretch* at a time. In a first translation, that ends at a branch or a
// store. In a hot path it goes on past branches, and past the stores that can be checked not to hit
// it (store_check.h). A hot loop does not compare in every round (lease.h).
#include <stdlib.h>
#include <string.h>

#include "engine/cache/translate/exit_stub.h"
#include "engine/cache/translate/instrumentation.h"
#include "engine/cache/translate/lease.h"
#include "engine/cache/translate/store_check.h"

// Up to this many comparisons cost less without `cmp` than it costs to save the flags.
enum { FEW_COMPARISONS = 2 };

// Bytes that are compared in one go.
struct comparison {
    uint64_t address, value;
    unsigned size;
};

struct comparisons {
    unsigned count;
    struct comparison items[2 * FRAGMENT_MOST_INSTRS];
};

// Whether a hot stretch that `head` begins has its stores checked, rather than ending at them.
static bool checks_stores(const struct fragment *fragment, const struct fragment_instr *head)
{
    return fragment->origin && store_check_protects(head, head);
}

// Whether the stretch that `head` begins may go on after the instruction.
static bool may_pass(const struct fragment *fragment, const struct fragment_instr *head,
                     const struct fragment_instr *instr)
{
    const struct shape *shape = code_shape(instr->code);

    if (shape->kind == SHAPE_JUMP || shape->kind == SHAPE_CONDITIONAL)
        return fragment->origin;
    return shape->kind == SHAPE_PLAIN &&
           (!shape->may_change_code ||
            (checks_stores(fragment, head) && store_check_can_pass(head, instr->code)));
}

static unsigned stretch_end(const struct fragment *fragment, unsigned first)
{
    const struct fragment_instr *instrs = fragment->instrs, *head = &instrs[first];
    unsigned end = first + 1;

    while (end < fragment->instr_count && instrs[end].changeable &&
           may_pass(fragment, head, &instrs[end - 1]) &&
           (!checks_stores(fragment, head) || store_check_protects(head, &instrs[end])))
        end++;
    return end;
}

static uint32_t place_guards(struct translator *translator, struct fragment *fragment,
                             struct fragment_plan *plan)
{
    for (unsigned first = 0, end; first < fragment->instr_count; first = end) {
        struct fragment_instr *head = &fragment->instrs[first];

        end = head->changeable ? stretch_end(fragment, first) : first + 1;
        if (!head->changeable)
            continue;
        head->begins_stretch = true;
        instr_instrument(head, INSTRUMENT_GUARD);
        if (fragment->origin && !first)
            lease_plan(translator, fragment, plan, end);
        if (fragment->origin)
            store_check_place(fragment, first, end);
    }
    return fragment->lease.number ? LEASE_MOST_BYTES : 0;
}

static void add_row(struct comparisons *comparisons, uint64_t address, const uint8_t *bytes,
                    unsigned size)
{
    unsigned step = sizeof(uint64_t);

    while (step > size && step > 1)
        step /= 2;
    for (unsigned next = 0; next < size; next += step) {
        // The last comparison overlaps the one before, since what follows the code may be data.
        unsigned at = next + step > size ? size - step : next;
        struct comparison *comparison = &comparisons->items[comparisons->count++];

        *comparison = (struct comparison){.address = address + at, .size = step};
        memcpy(&comparison->value, bytes + at, step);
    }
}

static int lowest_first(const void *one, const void *other)
{
    const struct code *const *first = one, *const *second = other;
    uint64_t address = (*first)->insn.address, others = (*second)->insn.address;

    return (address > others) - (address < others);
}

// Covers each instruction once, however often the path comes by it, in rows of neighbours.
static void cut(struct comparisons *comparisons, const struct fragment *fragment, unsigned first,
                unsigned end)
{
    const struct code *codes[FRAGMENT_MOST_INSTRS];
    uint8_t row[FRAGMENT_MOST_INSTRS * XTRACE_MAX_LENGTH];
    unsigned count = end - first, size = 0;
    uint64_t address = 0;

    for (unsigned i = 0; i < count; i++)
        codes[i] = fragment->instrs[first + i].code;
    if (fragment->origin)
        qsort(codes, count, sizeof(const struct code *), lowest_first);

    comparisons->count = 0;
    for (unsigned i = 0; i < count; i++) {
        if (i && codes[i] == codes[i - 1])
            continue;
        if (codes[i]->insn.address != address + size) {
            add_row(comparisons, address, row, size);
            address = codes[i]->insn.address;
            size = 0;
        }
        memcpy(row + size, codes[i]->bytes, code_shape(codes[i])->length);
        size += code_shape(codes[i])->length;
    }
    add_row(comparisons, address, row, size);
}

static void compare_without_flags(struct emitter *emitter, struct fragment *fragment,
                                  unsigned index, const struct comparisons *comparisons)
{
    struct zone *out = emitter->out;
    uint32_t stale = exit_add_check(emitter, fragment, index, EXIT_STALE);

    for (unsigned i = 0; i < comparisons->count; i++) {
        const struct comparison *comparison = &comparisons->items[i];

        x86_set(out, R11, comparison->address);
        x86_load_at(out, R11, x86_at(R11, 0), comparison->size);
        emit_compare_target(emitter, comparison->value);

        uint32_t same = x86_skip(out, X86_JRCXZ);
        x86_jump(out, X86_ALWAYS, stale);
        x86_land(out, same);
    }
}

static void note_flags_in_rax(struct emitter *emitter, bool are_there)
{
    emitter->state.has_flags_in_rax = are_there;
    zone_add_state(emitter->out, emitter->state);
}

// The flags are saved even if the code is about to replace them: other bytes may read them.
static void compare_with_flags(struct emitter *emitter, struct fragment *fragment, unsigned index,
                               const struct comparisons *comparisons, struct stack_span span)
{
    struct zone *out = emitter->out, *cold = &emitter->translator->arena.cold;
    uint64_t base = 0; // what r11 holds
    uint32_t stale = cold->at;

    emit_spill(emitter, BIT(RAX));
    x86_flags_to_rax(out);
    note_flags_in_rax(emitter, true);

    zone_add_state(cold, emitter->state);
    x86_flags_from_rax(cold);
    exit_add_check(emitter, fragment, index, EXIT_STALE);

    for (unsigned i = 0; i < comparisons->count; i++) {
        const struct comparison *comparison = &comparisons->items[i];

        if (!i || !x86_fits_32(comparison->address - base))
            x86_set(out, R11, base = comparison->address);
        x86_set(out, RCX, comparison->value);
        x86_compare(out, RCX, x86_at(R11, (int32_t)(comparison->address - base)), comparison->size);
        x86_jump(out, X86_NOT_EQUAL, stale);
    }
    if (span.start != span.end)
        store_check_emit_stack(emitter, &fragment->instrs[index], span, stale);
    x86_flags_from_rax(out);
    note_flags_in_rax(emitter, false);
}

static void emit_guard(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    bool is_leased = !index && fragment->lease.number;
    struct comparisons comparisons;

    if (!fragment->instrs[index].begins_stretch) {
        store_check_emit(emitter, fragment, index);
        return;
    }

    // One at a time, since the fragment may be entered after either: see entry_place.
    emit_spill(emitter, BIT(RCX));
    emit_spill(emitter, BIT(R11));

    uint32_t comparing = is_leased ? lease_emit_ending_all(emitter) : 0;
    unsigned end = stretch_end(fragment, index);
    struct stack_span span =
        fragment->origin ? store_check_place(fragment, index, end) : (struct stack_span){0};

    cut(&comparisons, fragment, index, end);
    if (comparisons.count <= FEW_COMPARISONS && span.start == span.end)
        compare_without_flags(emitter, fragment, index, &comparisons);
    else
        compare_with_flags(emitter, fragment, index, &comparisons, span);
    if (is_leased)
        lease_emit_entry(emitter, fragment, comparing);
}

const struct instrumentation guard_instrumentation = {
    .plan = place_guards,
    .adds_exits = true,
    .before_instr = emit_guard,
};
