// What a record says of a mask is held against the CPU, for every EVEX opcode with a memory
// operand. With one lane active, the access that the record predicts may touch a forbidden page on
// either side without a fault, and faults once it reaches a byte into one.
#include "unit.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "decode/decode.h"
#include "decode/masks.h"
#include "decode/op.h"
#include "decode/patterns.h"

enum { PAGE = 4096, RET = 0xc3, FORMS = 3 * 256 * 4 * 2 * 3 * 2 * 2 };

static const uint8_t load_mask[] = {0xc4, 0xe1, 0xfb, 0x92, 0xce}; // kmovq k1, rsi
// On an operand that is not aligned; or on lanes that they do not store.
static const char faults_anyway[] = "vmova* vmovdqa* vextract*";
static uint8_t *code, *data;
static const struct xtrace_op *running;
static volatile sig_atomic_t last_signal;

static void skip_instruction(int number, siginfo_t *info, void *context)
{
    (void)info;
    last_signal = number;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += running->length;
}

// Returns the signal that the instruction raises with its operand at that offset in the page, or 0.
static int run_at(int64_t offset, uint64_t active)
{
    last_signal = 0;
    ((void (*)(uintptr_t, uint64_t))(uintptr_t)code)((uintptr_t)data + offset, active);
    return last_signal;
}

// The operand is [rdi], and the mask k1. The first source is register 0, which also means none.
static const struct xtrace_op *decode_form(unsigned form)
{
    unsigned opcode = form % 256, prefix = form / 256 % 4, wide = form / 1024 % 2;
    unsigned broadcast = form / 2048 % 2, reg = form / 4096 % 2 ? 4 : 2;
    unsigned length = form / 8192 % 3, map = 1 + form / 8192 / 3;
    const uint8_t bytes[XTRACE_MAX_LENGTH] = {
        0x62,   0xf0 | map,  wide << 7 | 0x7c | prefix, length << 5 | broadcast << 4 | 9,
        opcode, reg << 3 | 7};

    return decode(&test_inventory.decoder, bytes, sizeof bytes);
}

static bool holds_for_lane(const struct xtrace_op *op, unsigned lane)
{
    uint64_t active = UINT64_C(1) << lane;
    int64_t size = mask_access_size(op), start = __builtin_ctzll(mask_accesses(op, active)) * size;

    return !run_at(-start, active) && !run_at(PAGE - size - start, active) &&
           run_at(-start - 1, active) && run_at(PAGE - size - start + 1, active);
}

static bool holds(const struct xtrace_op *op)
{
    // A CPU may or may not fault where the manuals have it read the whole operand.
    if (op->mask.access == XTRACE_ACCESS_WHOLE)
        return op->memory->read;
    if (run_at(-PAGE, ~low_lanes(op->mask.lanes)))
        return false;
    // It may also read only the part of a broadcast group that a lane needs.
    if (op->mask.access == XTRACE_ACCESS_SHARED)
        return run_at(-PAGE, 1) && run_at(-PAGE, UINT64_C(1) << (op->mask.lanes - 1));
    return holds_for_lane(op, 0) && holds_for_lane(op, op->mask.lanes - 1);
}

static void masks_let_through_what_the_cpu_touches(void **state)
{
    struct sigaction action = {.sa_sigaction = skip_instruction, .sa_flags = SA_SIGINFO};
    unsigned checked = 0, wrong = 0;
    char text[DECODE_TEXT_SIZE];

    (void)state;
    if (!__builtin_cpu_supports("avx512bw"))
        skip();
    code = mmap(NULL, 4 * (size_t)PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    data = code + 2 * (size_t)PAGE;
    assert_int_equal(mprotect(code, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC), 0);
    assert_int_equal(mprotect(data, PAGE, PROT_READ | PROT_WRITE), 0);
    sigaction(SIGILL, &action, NULL);
    sigaction(SIGSEGV, &action, NULL);

    for (unsigned form = 0; form < FORMS; form++) {
        const struct xtrace_op *op = running = decode_form(form);

        if (op->memory_count != 1 || op_has_lanes(op) ||
            patterns_match(faults_anyway, op->mnemonic))
            continue;
        *(uint8_t *)mempcpy(mempcpy(code, load_mask, sizeof load_mask), op->bytes, op->length) =
            RET;
        if (run_at(0, UINT64_MAX) == SIGILL)
            continue;
        checked++;
        if (!holds(op)) {
            print_error("%s: %u lanes\n", decode_text(op, 0, text), op->mask.lanes);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
    assert_true(checked > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(masks_let_through_what_the_cpu_touches)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
