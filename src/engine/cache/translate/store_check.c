#include "engine/cache/translate/store_check.h"

#include <stdlib.h>
#include <string.h>

#include "decode/registers.h"
#include "engine/cache/translate/exit_stub.h"
#include "engine/cache/translate/instrumentation.h"
#include "engine/cache/translate/stack_offsets.h"

// The code keeps MARGIN_BYTES away from the window's edges, so a test also clears all stores that
// are near the address it has tested.
enum {
    WINDOW_BYTES = 1 << 16, // the test looks at the next 16 bits of an address
    MARGIN_BYTES = WINDOW_BYTES / 4,
    SMALL_DISPLACEMENT = 4096,
    WIDEST_STORE = 64,
};

_Static_assert(SMALL_DISPLACEMENT + WIDEST_STORE + FRAGMENT_MOST_INSTRS * sizeof(uint64_t) <
                   MARGIN_BYTES,
               "a register that has been tested stays clear of the code, through pushes and pops");

static uint64_t window_of(const struct fragment_instr *head)
{
    return (head->code->insn.address & -(uint64_t)GUARD_PAGE_BYTES) - WINDOW_BYTES / 2;
}

bool store_check_protects(const struct fragment_instr *head, const struct fragment_instr *instr)
{
    uint64_t offset = instr->code->insn.address - window_of(head);

    return instr->changeable == CHANGEABLE_IN_PLACE && offset >= MARGIN_BYTES &&
           offset < WINDOW_BYTES - MARGIN_BYTES;
}

static bool is_push(const struct code *code)
{
    return stack_offsets_step(code) < 0;
}

// A thread may learn through one of these that another has changed code.
static bool may_be_atomic(const struct code *code)
{
    enum { LOCK = 0xf0, XCHG_BYTE = 0x86, XCHG = 0x87 };
    const struct shape *shape = code_shape(code);

    return memchr(code->bytes, LOCK, shape->modrm_at) || shape->opcode == XCHG_BYTE ||
           shape->opcode == XCHG;
}

// The one operand that the instruction writes, if all of it lies at that operand's plain address.
static const struct xtrace_memory_operand *written_operand(struct code *code)
{
    const struct xtrace_op *op = code_insn(code)->op;
    const struct xtrace_memory_operand *found = NULL;

    for (unsigned i = 0; i < op->memory_count; i++) {
        if (op->memory[i].written && found)
            return NULL;
        if (op->memory[i].written)
            found = &op->memory[i];
    }
    if (!found || !found->size || found->size > WIDEST_STORE || found->segment ||
        found->bit_offset || found->address_size != sizeof(uint64_t) || !found->base)
        return NULL;
    return found;
}

// Where a store has gone, in terms of the registers as they are after it.
static struct x86_address address_of(struct code *code)
{
    const struct xtrace_memory_operand *operand = written_operand(code);
    const struct shape *shape = code_shape(code);
    struct x86_address address = x86_at(operand->base - REGISTER_RAX, 0);

    if (is_push(code))
        return address;
    // The record may be that of another instruction with the same template.
    address.displacement = shape->displaces_operand && shape->head < shape->length
                               ? shape_displacement(shape, code->bytes)
                               : (int32_t)operand->displacement;
    if (operand->index) {
        address.index = operand->index - REGISTER_RAX;
        address.scale = operand->scale;
    }
    return address;
}

static uint16_t registers_of(struct x86_address address)
{
    return BIT(address.base) | (address.scale ? BIT(address.index) : 0);
}

bool store_check_can_pass(const struct fragment_instr *head, struct code *code)
{
    const struct xtrace_memory_operand *operand = written_operand(code);

    if (!operand || may_be_atomic(code))
        return false;
    if (operand->base == REGISTER_RIP)
        return code_target(code) - window_of(head) >= WINDOW_BYTES;
    return is_push(code) || !(code_shape(code)->written & registers_of(address_of(code)));
}

// Such a store is tested by its base register alone, which then serves for others like it.
static bool is_near_base(struct x86_address address)
{
    return !address.scale && address.displacement >= -SMALL_DISPLACEMENT &&
           address.displacement <= SMALL_DISPLACEMENT;
}

// Generated code often has the address of its data as an immediate: `mov reg, imm64`.
static bool loads_clear_address(const struct code *code, uint64_t window)
{
    enum { MOVE_IMMEDIATE = 0xb8, OPCODE_MASK = 0xf8, WIDE = 8, VALUE_AT = 2 };
    const struct shape *shape = code_shape(code);
    uint64_t value;

    if (!shape->replaced || (shape->opcode & OPCODE_MASK) != MOVE_IMMEDIATE ||
        !(shape->rex & WIDE) || shape->length != VALUE_AT + sizeof value)
        return false;
    memcpy(&value, code->bytes + VALUE_AT, sizeof value);
    return value - window >= WINDOW_BYTES;
}

// Adds a store to those that the stack's test covers, if its address allows.
static bool add_to_span(struct stack_span *span, const struct stack_offsets *offsets,
                        struct x86_address address)
{
    enum { LARGEST_FRAME = 1 << 20 };
    int64_t offset = (int64_t)offsets->of[address.base] + address.displacement;

    if (address.scale || !(offsets->known & BIT(address.base)) || labs(offset) > LARGEST_FRAME)
        return false;
    if (span->start == span->end)
        span->start = span->end = (int32_t)offset;
    if (offset < span->start)
        span->start = (int32_t)offset;
    if (offset + WIDEST_STORE > span->end)
        span->end = (int32_t)offset + WIDEST_STORE;
    return true;
}

struct stack_span store_check_place(struct fragment *fragment, unsigned first, unsigned end)
{
    struct stack_offsets offsets = stack_offsets_at_start();
    struct stack_span span = {0};
    uint16_t clear = 0; // the registers that are known to point outside the window

    // Under a lease, the guard does not run.
    if (!first && fragment->lease.number)
        offsets.known = 0;
    for (unsigned i = first; i + 1 < end; i++) {
        struct code *code = fragment->instrs[i].code;
        const struct shape *shape = code_shape(code);

        stack_offsets_pass(&offsets, code);
        clear &= ~shape->written | (stack_offsets_step(code) ? BIT(RSP) : 0);
        if (loads_clear_address(code, window_of(&fragment->instrs[first])))
            clear |= shape->replaced;
        if (!shape->may_change_code || written_operand(code)->base == REGISTER_RIP ||
            add_to_span(&span, &offsets, address_of(code)))
            continue;

        struct x86_address address = address_of(code);
        uint16_t base = is_near_base(address) ? BIT(address.base) : 0;

        if (!(base & clear))
            instr_instrument(&fragment->instrs[i + 1], INSTRUMENT_GUARD);
        clear |= base;
    }
    return span;
}

void store_check_emit_stack(struct emitter *emitter, const struct fragment_instr *head,
                            struct stack_span span, uint32_t stale)
{
    struct zone *out = emitter->out;

    x86_set(out, RCX, span.end - window_of(head));
    x86_compute_with(out, X86_ADD, RCX, RSP);
    x86_compute_value(out, X86_CMP, RCX, WINDOW_BYTES + span.end - span.start);
    x86_jump(out, X86_BELOW, stale);
}

// Only the low half of the address is looked at, so some stores leave that need not.
void store_check_emit(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    const struct fragment_instr *head = &fragment->instrs[index];
    struct x86_address address = address_of(head[-1].code);
    struct zone *out = emitter->out;

    while (!head->begins_stretch)
        head--;
    address.displacement =
        (int32_t)((is_near_base(address) ? 0 : address.displacement) - window_of(head));

    emit_restore(emitter, registers_of(address));
    emit_spill(emitter, BIT(RCX));
    x86_load_address(out, RCX, address);
    x86_swap_bytes(out, RCX, sizeof(uint32_t));
    x86_move(out, RCX, RCX, sizeof(uint16_t));

    uint32_t inside = x86_skip(out, X86_JRCXZ), outside = x86_skip(out, X86_JMP_SHORT);
    uint32_t unlinked = exit_add_check(emitter, fragment, index, EXIT_NEAR_STORE);

    x86_land(out, inside);
    fragment->exits[fragment->exit_count - 1].site = x86_jump(out, X86_ALWAYS, unlinked);
    x86_land(out, outside);
}
