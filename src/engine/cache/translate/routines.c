#include "engine/cache/translate/routines.h"

#include <assert.h>

#include "engine/cache/translate/lookup.h"
#include "engine/cache/translate/model_routines.h"
#include "engine/cache/translate/record_paths.h"
#include "engine/cache/translate/returns.h"
#include "engine/code/syscall_class.h"

// A tenth of a millisecond or so, after which we are probably not running at all.
enum { MOST_SPINS = 4000 };
// We may be busy with a block of path records for much longer.
enum { MOST_SPINS_WITH_RECORDS = 32 * MOST_SPINS };

// Asks through the context, which is much quicker than a stop if we are polling.
static void write_request(struct emitter *emitter)
{
    struct zone *out = emitter->out;

    emitter->state.spilled = LOOKUP_REGISTERS;
    emit_state(emitter, STATE_LOOKING_UP);
    emitter->translator->routines.overflow = out->at;
    lookup_emit_overflow(emitter);
    emitter->translator->routines.lookup_failed = out->at;
    x86_store(out, SLOT(target), R11);
    x86_store_u32(out, SLOT(request), REQUEST_LOOKUP);
    emit_restore(emitter, BIT(RCX));

    emitter->translator->routines.request_with_r11 = out->at;
    emit_state(emitter, STATE_REQUESTING);
    emit_restore(emitter, BIT(R11));

    emitter->translator->routines.request = out->at;
    emitter->mirrored = 0;
    emit_spill(emitter, BIT(RAX) | BIT(RCX));
    x86_set(out, RCX, ANSWER_AWAITED);
    x86_store(out, SLOT(answer), RCX);
    x86_set(out, RAX,
            sink_takes_records(emitter->translator->sink) ? MOST_SPINS_WITH_RECORDS : MOST_SPINS);

    uint32_t spin = out->at;
    x86_load_u32(out, RCX, SLOT(patience));
    uint32_t pointless = x86_skip(out, X86_JRCXZ);
    x86_offset(out, RCX, RAX, -1);
    uint32_t too_long = x86_skip(out, X86_JRCXZ);
    x86_offset(out, RAX, RCX, 0);
    x86_pause(out);
    x86_load(out, RCX, SLOT(answer));
    x86_offset(out, RCX, RCX, -ANSWER_AWAITED);
    x86_jump_short(out, X86_JRCXZ, spin);
    uint32_t answered = x86_skip(out, X86_JMP_SHORT);

    x86_land(out, pointless);
    x86_land(out, too_long);
    x86_trap_and_go_on(out);
    x86_store_u32(out, SLOT(is_resuming), false);

    x86_land(out, answered);
    emit_restore(emitter, ALL_REGISTERS);
    x86_jump_through(out, SLOT(answer));
}

// Leaves 0 in the slot `before` if edi is a descriptor that is known to be plain.
static void write_descriptor_check(struct zone *out)
{
    x86_store(out, SLOT(before), RDI);
    x86_load_u32(out, R11, SLOT(before) + 1);
    x86_load_u8(out, RCX, SLOT(before));
    x86_load_at(out, RCX, x86_at_slot(RCX, SLOT(plain_descriptors)), sizeof(bool));
    x86_scaled_sum(out, RCX, RCX, R11, 2); // which is 1 only if the higher bytes are 0
    x86_offset(out, RCX, RCX, -1);
    x86_store(out, SLOT(before), RCX);
}

#define SYSCALL_REGISTERS (BIT(RCX) | BIT(R8) | BIT(R9) | BIT(R10) | BIT(R11))

static void write_syscall_request(struct emitter *emitter)
{
    struct zone *out = emitter->out;
    struct routines *routines = &emitter->translator->routines;

    emitter->state.spilled = SYSCALL_REGISTERS;
    emitter->mirrored = 0;
    emit_state(emitter, STATE_AT_SYSCALL);
    emit_spill(emitter, BIT(RAX) | BIT(RDX) | BIT(RSI) | BIT(RDI));
    emit_restore(emitter, ALL_REGISTERS);
    x86_store_u32(out, SLOT(request), REQUEST_SYSCALL);
    x86_jump(out, X86_ALWAYS, routines->request);

    routines->call_refused = out->at;
    emit_state(emitter, STATE_SYSCALL_STOP);
    x86_trap(out);
}

// The table gives a slot for each system call. If that slot holds 0, the call is made with no
// question to the tracer.
static void write_syscall_check(struct emitter *emitter, uint32_t request)
{
    struct zone *out = emitter->out;

    emit_spill(emitter, SYSCALL_REGISTERS);
    if (emitter->translator->is_repeatable)
        write_descriptor_check(out);
    x86_store(out, SLOT(syscall_offset), R10);
    x86_move(out, RCX, RAX, sizeof(uint16_t));
    x86_address_of(out, R11, ARENA_SYSCALL_TABLE);
    x86_look_up(out, RCX, R11);
    x86_load_at(out, RCX, x86_at_slot(RCX, 0), sizeof(uint64_t));

    uint32_t ordinary = x86_skip(out, X86_JRCXZ);
    x86_jump(out, X86_ALWAYS, request);
    x86_land(out, ordinary);
}

static void write_syscall(struct emitter *emitter)
{
    struct zone *out = emitter->out;
    uint32_t request = out->at;

    write_syscall_request(emitter);
    emitter->translator->routines.syscall = out->at;
    emitter->state.spilled = BIT(RCX);
    emitter->mirrored = 0;
    emit_state(emitter, STATE_AT_SYSCALL);
    if (emitter->translator->sink->probes) {
        x86_store(out, SLOT(syscall_number), RAX);
        emit_spill(emitter, BIT(RAX) | BIT(RDX));
        record_time(emitter, NULL, 0, SLOT(syscall_time));
        emit_restore(emitter, ALL_REGISTERS);
    }
    write_syscall_check(emitter, request);
    emit_restore(emitter, BIT(RCX) | BIT(R11));
    emitter->state.spilled = 0; // the rest were only copied
    emit_state(emitter, STATE_AT_SYSCALL);

    emitter->translator->routines.call_cleared = out->at;
    x86_store_u32(out, SLOT(in_syscall), 1);
    x86_syscall(out);

    emitter->state.spilled = emitter->mirrored = 0;
    emit_state(emitter, STATE_PAST_SYSCALL);
    // An exchange is a barrier: a flush that still finds the flag set has emptied the table first.
    x86_set(out, RCX, 0);
    x86_exchange_u32(out, SLOT(in_syscall), RCX);
    x86_load(out, RCX, SLOT(syscall_address));
    x86_offset(out, RCX, RCX, X86_SYSCALL_BYTES);
    emit_spill(emitter, LOOKUP_REGISTERS);
    x86_set(out, R11, KEY_PAST_SYSCALL - X86_SYSCALL_BYTES);
    x86_sum(out, R11, R11, RCX);
    lookup_emit(emitter);
}

static void write_lookup(struct emitter *emitter)
{
    emitter->translator->routines.return_stub = emitter->out->at;
    returns_emit_arrival(emitter);
    emitter->translator->routines.lookup = emitter->out->at;
    lookup_emit(emitter);
}

static uint8_t slot_for_syscall(enum syscall_class class)
{
    switch (class) {
    case SYSCALL_ORDINARY:
        return SLOT(zero);
    case SYSCALL_MASK_IN_R10:
        return SPILL_SLOT(R10);
    case SYSCALL_MASK_IN_R8:
        return SPILL_SLOT(R8);
    case SYSCALL_MASK_IN_R9:
        return SPILL_SLOT(R9);
    case SYSCALL_OFFSET_IN_R10:
        return SLOT(syscall_offset) + FILE_OFFSET_BYTES;
    default:
        return SLOT(one);
    }
}

static uint8_t slot_for_repeatable_syscall(long number)
{
    if (syscall_repeats_if_plain(number))
        return SLOT(before);
    return syscall_always_repeats(number) ? SLOT(zero) : SLOT(one);
}

void routines_write(struct translator *translator)
{
    uint8_t *bytes = translator->arena.bytes;
    struct zone out = {&translator->arena, ARENA_ROUTINES, ROUTINES_BIT_COUNTS};
    struct emitter emitter = {.translator = translator, .out = &out};

    write_request(&emitter);
    write_syscall(&emitter);
    write_lookup(&emitter);
    model_routines_write(translator);
    for (unsigned byte = 0; byte < 256; byte++) {
        bytes[ROUTINES_BIT_COUNTS + byte] = __builtin_popcount(byte);
        for (unsigned bits = 1; bits <= 8; bits *= 2)
            bytes[ROUTINES_LOW_BITS(bits) + byte] = byte % (1U << bits);
    }
    for (long number = 0; number < SYSCALL_NUMBERS; number++)
        bytes[ARENA_SYSCALL_TABLE + number] = translator->is_repeatable
                                                  ? slot_for_repeatable_syscall(number)
                                                  : slot_for_syscall(syscall_class_of(number));
}

void routines_stop_at_every_syscall(struct translator *translator)
{
    memset(translator->arena.bytes + ARENA_SYSCALL_TABLE, SLOT(one), SYSCALL_NUMBERS);
}
