// Each test plays one instruction by hand, sees its true record pass, and then spoils the record.
#include <string.h>

#include "../decode/hex.h"
#include "../unit.h"
#include "decode/decode.h"
#include "decode/registers.h"
#include "decode/shape.h"
#include "verify/checks.h"

enum {
    CODE = 0x401000,
    DATA = 0x600000,
    DATA_SIZE = 4096,
    CARRY_FLAG = 0x1,
    ZERO_FLAG = 0x40,
    DOWNWARD_FLAG = 0x400,
    RESUMING_FLAG = 0x10000,
};

static struct execution step;
static struct machine *const before = &step.machine[BEFORE], *const after = &step.machine[AFTER];
static uint8_t memory[2][DATA_SIZE];
static char last_text[512];

// The record under test, which may be changed.
static struct xtrace_op op;
static xtrace_reg reads[16], writes[16];
static struct xtrace_memory_operand operands[4];

static void restore_record(void)
{
    op = *decode(&test_inventory.decoder, step.reference->bytes, step.reference->length);
    for (unsigned i = 0; i < op.read_count; i++)
        reads[i] = op.reads[i];
    for (unsigned i = 0; i < op.write_count; i++)
        writes[i] = op.writes[i];
    for (unsigned i = 0; i < op.memory_count; i++)
        operands[i] = op.memory[i];
    op.reads = reads;
    op.writes = writes;
    op.memory = operands;
}

// Register n holds DATA + 0x100 * n, and no two neighbouring words of memory are alike.
// The instruction has fallen through and done nothing else yet.
static void begin(const char *hex)
{
    step = (struct execution){
        .op = &op, .reference = decode_with_zydis(&test_inventory.decoder, decode_hex(hex))};
    restore_record();
    for (int moment = BEFORE; moment <= AFTER; moment++) {
        struct machine *machine = &step.machine[moment];

        machine->cpu.vectors = &machine->vectors;
        machine->cpu.rip = CODE + (moment == AFTER ? op.length : 0);
        for (unsigned i = 0; i < GENERAL_COUNT; i++)
            machine->cpu.general[i] = DATA + 0x100 * i;
        for (unsigned i = 0; i < DATA_SIZE; i++)
            memory[moment][i] = 0x80 | i % 127;
    }
}

static uint8_t *at(enum moment moment, enum general base, int displacement)
{
    return memory[moment] + (before->cpu.general[base] - DATA) + displacement;
}

#define FAILS(check) (1U << CHECK_##check)

// A bit for each check that fails.
static unsigned failures(void)
{
    struct findings findings = {0};
    unsigned failed = 0;

    execution_predict(&step);
    for (struct touch *touch = step.touches; touch < step.touches + step.touch_count; touch++) {
        for (int moment = BEFORE; moment <= AFTER && touch->address - DATA < DATA_SIZE; moment++) {
            memcpy(touch->window[moment], memory[moment] + (touch->window_start - DATA),
                   touch->window_size);
            touch->readable[moment] = true;
        }
    }
    check_execution(&step, &findings);
    ARRAY_FOR_EACH(mismatch, findings.mismatches) {
        failed |= 1U << mismatch->check;
        strncpy(last_text, mismatch->text, sizeof last_text - 1);
    }
    findings_clear(&findings);
    return failed;
}

// The true record passes, and the spoilt one fails these checks and no others.
#define SPOIL(change, expected)                 \
    do {                                        \
        restore_record();                       \
        assert_int_equal(failures(), 0);        \
        (change);                               \
        assert_int_equal(failures(), expected); \
    } while (0)

static void wrong_length_or_target(void **state)
{
    (void)state;
    begin("48 90"); // nop
    SPOIL(op.length = 1, FAILS(NEXT_RIP) | FAILS(REGISTER));

    begin("74 10"); // jz
    before->cpu.rflags = after->cpu.rflags = ZERO_FLAG;
    after->cpu.rip += 0x10;
    SPOIL(op.branch_displacement = 0x20, FAILS(NEXT_RIP));
    assert_string_equal(last_text, "the record leads to 0x401022, but the CPU went to 0x401012");
    SPOIL(op.branch = XTRACE_NO_BRANCH, FAILS(NEXT_RIP));
    SPOIL(op.bytes[0] = 0x75, FAILS(NEXT_RIP));
    SPOIL(op.write_count = 0, FAILS(REGISTER));
}

static void wrong_indirect_target(void **state)
{
    (void)state;
    begin("ff e3"); // jmp rbx
    after->cpu.rip = before->cpu.general[RBX];
    SPOIL(reads[0] = REGISTER_RCX, FAILS(NEXT_RIP));

    begin("c3"); // ret
    memcpy(&after->cpu.rip, at(BEFORE, RSP, 0), 8);
    after->cpu.general[RSP] += 8;
    SPOIL(operands[0].displacement = 8, FAILS(NEXT_RIP) | FAILS(READ));
}

static void unlisted_general_register_or_flags(void **state)
{
    (void)state;
    begin("01 d8"); // add eax, ebx
    before->cpu.general[RAX] = UINT64_MAX;
    after->cpu.general[RAX] = before->cpu.general[RBX] - 1;
    after->cpu.rflags = CARRY_FLAG;
    SPOIL(writes[0] = REGISTER_EAX + RBX, FAILS(REGISTER));
    SPOIL(writes[0] = REGISTER_AX, FAILS(REGISTER));
    SPOIL(op.write_count = 1, FAILS(REGISTER));
    assert_string_equal(
        last_text,
        "the record lists no such write of rflags, but the CPU changed it from 0 to 0x1");

    begin("b4 07"); // mov ah, 7
    after->cpu.general[RAX] |= 0x700;
    SPOIL(writes[0] = REGISTER_AL, FAILS(REGISTER));

    begin("8e c0"); // mov es, eax
    before->selectors[0] = 0x2b;
    SPOIL(writes[0] = REGISTER_DS, FAILS(REGISTER));
}

static void unlisted_vector_or_mask_register(void **state)
{
    (void)state;
    begin("c5 f5 76 c9"); // vpcmpeqd ymm1, ymm1, ymm1
    memset(before->vectors.zmm[1], 1, 64);
    memset(after->vectors.zmm[1], 0xff, 32);
    SPOIL(writes[0] = REGISTER_YMM0, FAILS(REGISTER));
    SPOIL(writes[0] = REGISTER_XMM0 + 1, FAILS(REGISTER));

    begin("c5 ec 46 d2"); // kxnorw k2, k2, k2
    after->vectors.k[2] = 0xffff;
    SPOIL(writes[0] = REGISTER_K0 + 1, FAILS(REGISTER));

    begin("0f ae 10"); // ldmxcsr [rax]
    after->x87.mxcsr = 0x1f80;
    SPOIL(op.write_count = 0, FAILS(REGISTER));
}

static void unlisted_x87_register(void **state)
{
    (void)state;
    begin("d9 e8"); // fld1
    after->x87.swd = 7 << 11;
    after->x87.st_space[1] = 0x80000000;
    after->x87.st_space[2] = 0x3fff;
    SPOIL(writes[0] = REGISTER_ST0 + 7, FAILS(REGISTER));
    SPOIL(op.write_count = 1, FAILS(REGISTER));

    begin("de c1"); // faddp st1, st0: the sum is st0 afterwards
    after->x87.swd = 1 << 11;
    after->x87.st_space[2] = 0x4000;
    SPOIL(writes[0] = REGISTER_ST0, FAILS(REGISTER));

    begin("d9 28"); // fldcw [rax]
    after->x87.cwd = 0x27f;
    SPOIL(writes[0] = REGISTER_X87TAG, FAILS(REGISTER));
}

static void wrong_direction(void **state)
{
    (void)state;
    begin("fe 03"); // inc byte ptr [rbx]
    ++*at(AFTER, RBX, 0);
    SPOIL(operands[0].written = false, FAILS(READ) | FAILS(UNCHANGED));
    SPOIL(operands[0].read = false, FAILS(WRITE));
    SPOIL(operands[0].size = 2, FAILS(READ_WRITE));
    SPOIL(op.memory_count = 0, FAILS(ACCESS_COUNT));
    assert_string_equal(last_text, "the record has no access, but the second decoder has a read "
                                   "and write of 1 bytes at 0x600300");
}

static void wrong_second_read(void **state)
{
    (void)state;
    begin("a6"); // cmpsb
    SPOIL(operands[1].base = REGISTER_RBX, FAILS(READ2));
    SPOIL(op.memory_count = 1, FAILS(ACCESS_COUNT));
}

static void wrong_load(void **state)
{
    (void)state;
    begin("48 8b 43 08"); // mov rax, [rbx+8]
    memcpy(&after->cpu.general[RAX], at(BEFORE, RBX, 8), 8);
    SPOIL(operands[0].displacement = 16, FAILS(READ) | FAILS(LOAD));
    SPOIL(operands[0].size = 4, FAILS(READ) | FAILS(LOAD));
    SPOIL(operands[0].size = 16, FAILS(READ) | FAILS(LOAD));
    SPOIL(operands[0].base = XTRACE_REG_NONE, FAILS(READ) | FAILS(MAPPED));

    begin("0f be 03"); // movsx eax, byte ptr [rbx]
    after->cpu.general[RAX] = 0xffffff00 | *at(BEFORE, RBX, 0);
    SPOIL(op.mnemonic = "movzx", FAILS(LOAD));

    begin("c5 fe 6f 13"); // vmovdqu ymm2, [rbx]
    memcpy(after->vectors.zmm[2], at(BEFORE, RBX, 0), 32);
    SPOIL(operands[0].size = 16, FAILS(READ) | FAILS(LOAD));
}

static void wrong_gather(void **state)
{
    const int32_t index = 5, active = -1;

    (void)state;
    begin("c4 e2 69 90 04 8b"); // vpgatherdd xmm0, [rbx+xmm1*4], xmm2
    memcpy(before->vectors.zmm[1] + 8, &index, 4);
    memcpy(after->vectors.zmm[1] + 8, &index, 4);
    memcpy(before->vectors.zmm[2] + 8, &active, 4);
    memcpy(after->vectors.zmm[0] + 8, at(BEFORE, RBX, 4 * index), 4);
    SPOIL(operands[0].scale = 8, FAILS(READ) | FAILS(LOAD));
}

static void wrong_scatter(void **state)
{
    const int32_t indices[16] = {[1] = 40, [9] = 80, [15] = 40};

    (void)state;
    begin("62 f2 7d 49 a0 04 8b"); // vpscatterdd [rbx+zmm1*4]{k1}, zmm0
    memcpy(before->vectors.zmm[1], indices, sizeof indices);
    for (int byte = 0; byte < 64; byte++)
        before->vectors.zmm[0][byte] = byte;
    after->vectors = before->vectors;
    before->vectors.k[1] = 1 << 1 | 1 << 9 | 1 << 15;
    memcpy(at(AFTER, RBX, 4 * 80), before->vectors.zmm[0] + 36, 4);
    memcpy(at(AFTER, RBX, 4 * 40), before->vectors.zmm[0] + 60, 4); // the later lane prevails
    SPOIL(operands[0].scale = 8, FAILS(WRITE) | FAILS(STORE));
}

static void wrong_store(void **state)
{
    (void)state;
    begin("48 89 0b"); // mov [rbx], rcx
    memcpy(at(AFTER, RBX, 0), &before->cpu.general[RCX], 8);
    SPOIL(operands[0].displacement = 0x200, FAILS(WRITE) | FAILS(STORE));
    SPOIL(operands[0].size = 4, FAILS(WRITE) | FAILS(EXTENT));
    SPOIL(reads[1] = REGISTER_RDX, FAILS(STORE));
    SPOIL(op.read_count = 0, FAILS(STORE));

    begin("e8 00 01 00 00"); // call
    memcpy(at(AFTER, RSP, -8), &after->cpu.rip, 8);
    after->cpu.rip += 0x100;
    after->cpu.general[RSP] -= 8;
    SPOIL(operands[0].displacement = 0, FAILS(WRITE) | FAILS(EXTENT) | FAILS(STORE));

    begin("6a fe"); // push -2
    memcpy(at(AFTER, RSP, -8), &(int64_t){-2}, 8);
    after->cpu.general[RSP] -= 8;
    SPOIL(op.bytes[1] = 2, FAILS(STORE));
}

static void wrong_string_instruction(void **state)
{
    (void)state;
    begin("f3 a4"); // rep movsb, with rounds left
    *at(AFTER, RDI, 0) = *at(BEFORE, RSI, 0);
    after->cpu.rip = CODE;
    after->cpu.general[RCX]--;
    after->cpu.general[RSI]++;
    after->cpu.general[RDI]++;
    SPOIL(op.repeats = false, FAILS(NEXT_RIP));
    SPOIL(operands[0].displacement = 1, FAILS(READ) | FAILS(STORE));
}

static void flags_of_a_new_program(void **state)
{
    (void)state;
    begin("90"); // nop
    before->cpu.rflags = 0x200;
    after->cpu.rflags = 0x202;
    SPOIL(after->cpu.rflags |= CARRY_FLAG, FAILS(REGISTER));
}

// The tests from here on play what the manuals leave to the CPU, in each of the ways that it may
// go.

// A string instruction has made so many rounds of a byte, and stands at itself.
static void make_rounds(int rounds, int direction)
{
    after->cpu.rip = CODE;
    after->cpu.general[RCX] = before->cpu.general[RCX] - rounds;
    for (unsigned i = 0; i < op.memory_count; i++) {
        unsigned pointer = operands[i].base - REGISTER_RAX;

        after->cpu.general[pointer] = before->cpu.general[pointer] + (int64_t)rounds * direction;
    }
}

static void flags_between_rounds(void **state)
{
    static const struct {
        const char *hex;
        uint64_t ending;                              // the flags with which it ends early
    } cases[] = {{"f2 ae", ZERO_FLAG}, {"f3 a6", 0}}; // repne scasb, repe cmpsb

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        begin(cases[i].hex);
        make_rounds(1, 1);
        before->cpu.rflags = cases[i].ending;
        after->cpu.rflags = cases[i].ending ^ ZERO_FLAG; // the round's
        assert_int_equal(failures(), 0);
        after->cpu.rflags = cases[i].ending | RESUMING_FLAG; // the old ones, as on Skylake servers
        assert_int_equal(failures(), 0);

        after->cpu.rip += op.length;
        SPOIL(op.bytes[0] ^= 1, FAILS(NEXT_RIP)); // the other prefix
    }
}

static void several_rounds_in_one_step(void **state)
{
    enum { ROUNDS = 8 };

    (void)state;
    for (int direction = -1; direction <= 1; direction += 2) {
        begin("f3 a4"); // rep movsb
        before->cpu.rflags = after->cpu.rflags = direction < 0 ? DOWNWARD_FLAG : 0;
        make_rounds(ROUNDS, direction);
        for (int round = 0; round < ROUNDS; round++)
            *at(AFTER, RDI, round * direction) = *at(BEFORE, RSI, round * direction);
        SPOIL(make_rounds(ROUNDS - 1, direction), FAILS(EXTENT));
    }

    begin("f3 ac"); // rep lodsb
    make_rounds(ROUNDS, 1);
    after->cpu.general[RAX] |= *at(BEFORE, RSI, ROUNDS - 1);
    SPOIL(make_rounds(1, 1), FAILS(LOAD));
}

static void upper_halves_after_no_round(void **state)
{
    static const enum general registers[] = {RCX, RSI, RDI};

    (void)state;
    begin("67 f3 a4"); // rep movsb, with 32-bit addresses
    for (size_t i = 0; i < COUNT_OF(registers); i++)
        before->cpu.general[registers[i]] = after->cpu.general[registers[i]] = UINT64_C(7) << 32;
    assert_int_equal(failures(), 0);
    for (size_t i = 0; i < COUNT_OF(registers); i++) {
        after->cpu.general[registers[i]] = 0;
        assert_int_equal(failures(), 0);
    }
}

static void undefined_results(void **state)
{
    (void)state;
    begin("0f bc c3"); // bsf eax, ebx
    before->cpu.general[RBX] = after->cpu.general[RBX] = 0;
    before->cpu.general[RAX] = after->cpu.general[RAX] = UINT64_MAX;
    after->cpu.rflags = ZERO_FLAG | CARRY_FLAG;
    assert_int_equal(failures(), 0);
    after->cpu.general[RAX] = UINT32_MAX;
    assert_int_equal(failures(), 0);
    after->cpu.general[RAX] = 32;
    assert_int_equal(failures(), 0);

    begin("d9 d0");          // fnop
    after->x87.swd = 0x4700; // C0 to C3
    SPOIL(after->x87.swd |= 1, FAILS(REGISTER));

    // Some CPUs save the x87 pointers only while an exception is pending.
    begin("90"); // nop
    before->x87.rip = before->x87.rdp = before->x87.fop = 0x100;
    assert_int_equal(failures(), 0);
}

static void masked_move_of_nothing(void **state)
{
    (void)state;
    begin("c4 e2 7d 8c 03"); // vpmaskmovd ymm0, ymm0, [rbx]
    before->cpu.general[RBX] = after->cpu.general[RBX] = 0;
    assert_int_equal(failures(), 0);
}

static void gather_that_stops_part_way(void **state)
{
    (void)state;
    begin("c4 e2 69 90 04 8b"); // vpgatherdd xmm0, [rbx+xmm1*4], xmm2
    after->cpu.rip = CODE;
    after->cpu.rflags = RESUMING_FLAG;
    for (int moment = BEFORE; moment <= AFTER; moment++) {
        memset(step.machine[moment].vectors.zmm[0], 1, 64);
        memset(step.machine[moment].vectors.zmm[2], 0x80, 64);
    }
    memcpy(after->vectors.zmm[0], at(BEFORE, RBX, 0), 4);
    memset(after->vectors.zmm[2], 0, 4);
    assert_int_equal(failures(), 0);

    // The other elements of the mask may be all ones by now, and the upper parts cleared.
    memset(after->vectors.zmm[2] + 4, 0xff, 12);
    memset(after->vectors.zmm[2] + 16, 0, 48);
    memset(after->vectors.zmm[0] + 16, 0, 48);
    SPOIL(op.write_count = 1, FAILS(REGISTER));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_length_or_target),
        cmocka_unit_test(wrong_indirect_target),
        cmocka_unit_test(unlisted_general_register_or_flags),
        cmocka_unit_test(unlisted_vector_or_mask_register),
        cmocka_unit_test(unlisted_x87_register),
        cmocka_unit_test(wrong_direction),
        cmocka_unit_test(wrong_second_read),
        cmocka_unit_test(wrong_load),
        cmocka_unit_test(wrong_gather),
        cmocka_unit_test(wrong_scatter),
        cmocka_unit_test(wrong_store),
        cmocka_unit_test(wrong_string_instruction),
        cmocka_unit_test(flags_of_a_new_program),
        cmocka_unit_test(flags_between_rounds),
        cmocka_unit_test(several_rounds_in_one_step),
        cmocka_unit_test(upper_halves_after_no_round),
        cmocka_unit_test(undefined_results),
        cmocka_unit_test(masked_move_of_nothing),
        cmocka_unit_test(gather_that_stops_part_way),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
