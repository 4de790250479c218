// Effective addresses, branch conditions and active lanes.
#include <stdio.h>
#include <string.h>

#include "../unit.h"
#include "decode/evaluate.h"
#include "decode/shape.h"
#include "hex.h"
#include "util/array.h"

enum { ZF = 0x40 };

static uint64_t address(const char *hex, unsigned operand, struct cpu_state cpu)
{
    return evaluate_address(decode_hex(hex), operand, 0, &cpu);
}

static void test_addressing_forms(void **state)
{
    struct cpu_state cpu = {
        .general = {[RAX] = 0x1ff, [RCX] = 3, [RDX] = 0x5fffffff0, [RBX] = 0x1000},
        .rip = 0x400000,
        .fs_base = 0x700000000000,
        .gs_base = 0x600000000000,
    };

    (void)state;
    assert_int_equal(address("8b 44 8b f8", 0, cpu), 0x1004);            // [rbx+rcx*4-8]
    assert_int_equal(address("8b 05 10 00 00 00", 0, cpu), 0x400016);    // [rip+0x10]
    assert_int_equal(address("80 3d 10 00 00 00 01", 0, cpu), 0x400017); // with an immediate
    assert_int_equal(address("a1 00 00 00 80 01 00 00 00", 0, cpu), 0x180000000);
    assert_int_equal(address("64 8b 04 25 f8 ff ff ff", 0, cpu), 0x6ffffffffff8); // fs:[-8]
    assert_int_equal(address("67 8b 42 20", 0, cpu), 0x10);              // [edx+0x20] wraps
    assert_int_equal(address("65 67 8b 42 20", 0, cpu), 0x600000000010); // before gs is added
    assert_int_equal(address("d7", 0, cpu), 0x10ff);                     // xlat: al has no sign
    cpu.rip = 0x555500001000;
    assert_int_equal(address("67 8b 05 10 00 00 00", 0, cpu), 0x1017); // [eip+0x10]
}

static void test_stack_addresses(void **state)
{
    const struct cpu_state cpu = {.general = {[RSP] = 0x7ffe00001000, [RBP] = 0x7ffe00002000}};

    (void)state;
    assert_int_equal(address("50", 0, cpu), 0x7ffe00000ff8);          // push
    assert_int_equal(address("67 50", 0, cpu), 0x7ffe00000ff8);       // 0x67 leaves rsp whole
    assert_int_equal(address("c3", 0, cpu), 0x7ffe00001000);          // ret
    assert_int_equal(address("c9", 0, cpu), 0x7ffe00002000);          // leave
    assert_int_equal(address("ff 34 24", 0, cpu), 0x7ffe00001000);    // push [rsp] reads first
    assert_int_equal(address("8f 04 24", 1, cpu), 0x7ffe00001008);    // pop [rsp] pops first
    assert_int_equal(address("66 8f 04 24", 1, cpu), 0x7ffe00001002); // likewise, 16 bits
}

static uint64_t bit_address(const char *hex, uint64_t rcx)
{
    return address(hex, 0, (struct cpu_state){.general = {[RCX] = rcx, [RBX] = 0x1000}});
}

static void test_bit_offsets(void **state)
{
    (void)state;
    assert_int_equal(bit_address("48 0f a3 0b", 63), 0x1000); // bt [rbx], rcx
    assert_int_equal(bit_address("48 0f a3 0b", 64), 0x1008);
    assert_int_equal(bit_address("48 0f a3 0b", -1), 0xff8);
    assert_int_equal(bit_address("0f a3 0b", 100), 0x100c); // bt [rbx], ecx
    assert_int_equal(bit_address("0f a3 0b", 0xffffffdf), 0xff8);
    assert_int_equal(bit_address("66 0f a3 0b", 0x10011), 0x1002); // bt [rbx], cx
}

static void test_vector_masked_gather(void **state)
{
    const struct xtrace_op *op =
        decode_hex("c4 e2 ed 90 04 c8"); // vpgatherdq ymm0, [rax+xmm1*8], ymm2
    const int32_t indexes[] = {0, -1, 5, 7};
    const int64_t mask[] = {-1, INT64_MIN, 0x80000000, -1, -1};
    struct vector_state vectors = {0};
    const struct cpu_state cpu = {.general = {[RAX] = 0x1000}, .vectors = &vectors};

    (void)state;
    memcpy(vectors.zmm[1], indexes, sizeof(indexes));
    memcpy(vectors.zmm[2], mask, sizeof(mask));
    assert_int_equal(evaluate_active_lanes(op, &cpu), 0xb);
    assert_int_equal(evaluate_address(op, 0, 1, &cpu), 0xff8);
    assert_int_equal(evaluate_address(op, 0, 3, &cpu), 0x1038);
}

static void test_opmasked_scatter(void **state)
{
    const struct xtrace_op *op = decode_hex("62 f2 7d 41 a1 44 88 01"); // [rax+zmm17*4+4]{k1}
    const int64_t indexes[8] = {[7] = 0x100000000};
    struct vector_state vectors = {.k = {[1] = 0xff81}};
    const struct cpu_state cpu = {.general = {[RAX] = 0x1000}, .vectors = &vectors};

    (void)state;
    memcpy(vectors.zmm[17], indexes, sizeof(indexes));
    assert_int_equal(evaluate_active_lanes(op, &cpu), 0x81);
    assert_int_equal(evaluate_address(op, 0, 7, &cpu), 0x400001004);
    assert_int_equal(evaluate_active_lanes(decode_hex("90"), &cpu), 0);
}

static bool taken(const char *hex, uint64_t rflags, uint64_t rcx)
{
    const struct cpu_state cpu = {.general = {[RCX] = rcx}, .rflags = rflags};

    return evaluate_taken(decode_hex(hex), &cpu);
}

// This processor's own verdict on all sixteen conditions, after it compares `a` with `b`.
static uint64_t compare_natively(int32_t a, int32_t b, uint8_t verdicts[16])
{
    uint64_t rflags;

    __asm__ volatile("lea -128(%%rsp), %%rsp; cmp %2, %1; pushf; pop %0; lea 128(%%rsp), %%rsp;"
                     "seto 0(%3); setno 1(%3); setb 2(%3); setnb 3(%3);"
                     "setz 4(%3); setnz 5(%3); setbe 6(%3); setnbe 7(%3);"
                     "sets 8(%3); setns 9(%3); setp 10(%3); setnp 11(%3);"
                     "setl 12(%3); setnl 13(%3); setle 14(%3); setnle 15(%3)"
                     : "=&r"(rflags)
                     : "r"(a), "r"(b), "r"(verdicts)
                     : "cc", "memory");
    return rflags;
}

static void test_conditions_agree_with_the_processor(void **state)
{
    static const int32_t values[] = {0, 1, 3, -1, INT32_MIN, INT32_MAX};
    const size_t count = COUNT_OF(values);

    (void)state;
    for (size_t pair = 0; pair < count * count; pair++) {
        uint8_t verdicts[16] = {0};
        uint64_t rflags = compare_natively(values[pair / count], values[pair % count], verdicts);

        for (unsigned code = 0; code < 16; code++) {
            char hex[32];

            snprintf(hex, sizeof(hex), "7%x 00", code);
            assert_int_equal(taken(hex, rflags, 0), verdicts[code]);
            snprintf(hex, sizeof(hex), "3e 0f 8%x 00 00 00 00", code);
            assert_int_equal(taken(hex, rflags, 0), verdicts[code]);
        }
    }
}

static void test_other_branches(void **state)
{
    (void)state;
    assert_true(taken("e2 00", 0, 0)); // loop decrements first
    assert_false(taken("e2 00", 0, 1));
    assert_true(taken("e2 00", 0, 0x100000001));
    assert_false(taken("67 e2 00", 0, 0x100000001));
    assert_true(taken("e1 00", ZF, 2)); // loope
    assert_false(taken("e1 00", 0, 2));
    assert_true(taken("e0 00", 0, 2)); // loopne
    assert_false(taken("e0 00", ZF, 2));
    assert_false(taken("e3 00", 0, 0x100000000)); // jrcxz
    assert_true(taken("67 e3 00", 0, 0x100000000));
    assert_true(taken("eb 00", 0, 0));
    assert_true(taken("c3", 0, 0));
    assert_false(taken("0f 05", 0, 0));
    assert_false(taken("90", 0, 0));
    assert_false(taken("c7 f8 00 00 00 00", 0, 0)); // xbegin
}

static void test_rounds_left(void **state)
{
    const struct cpu_state cpu = {.general = {[RCX] = 0x100000003}};

    (void)state;
    assert_int_equal(evaluate_rounds_left(decode_hex("f3 a4"), &cpu), 0x100000003);
    assert_int_equal(evaluate_rounds_left(decode_hex("67 f3 a4"), &cpu), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_addressing_forms),
        cmocka_unit_test(test_stack_addresses),
        cmocka_unit_test(test_bit_offsets),
        cmocka_unit_test(test_vector_masked_gather),
        cmocka_unit_test(test_opmasked_scatter),
        cmocka_unit_test(test_conditions_agree_with_the_processor),
        cmocka_unit_test(test_other_branches),
        cmocka_unit_test(test_rounds_left),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
