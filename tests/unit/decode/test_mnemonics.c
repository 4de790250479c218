// What an instruction is called, the extension that it belongs to, and the arithmetic that it does.
#include "../unit.h"
#include "decode/decode.h"
#include "decode/mnemonics.h"
#include "decode/registers.h"
#include "hex.h"
#include "util/array.h"

static void test_registers(void **state)
{
    (void)state;
    assert_null(xtrace_register(XTRACE_REG_NONE));
    assert_null(xtrace_register(REGISTER_COUNT));
    for (unsigned reg = REGISTER_RAX; reg < REGISTER_COUNT; reg++)
        assert_int_equal(register_named(xtrace_register(reg)->name), reg);
    assert_int_equal(register_named("r16"), XTRACE_REG_NONE);
    assert_int_equal(xtrace_register(register_named("bh"))->family, register_named("rbx"));
    assert_int_equal(xtrace_register(register_named("r9w"))->family, register_named("r9"));
    assert_int_equal(xtrace_register(register_named("xmm31"))->family, register_named("zmm31"));
    assert_int_equal(xtrace_register(register_named("ymm2"))->size, 32);
    assert_int_equal(register_of_size(REGISTER_RSI, 1), register_named("sil"));
}

static void test_synonyms(void **state)
{
    (void)state;
    assert_string_equal(mnemonic_canonical("je"), "jz");
    assert_string_equal(mnemonic_canonical("setnae"), "setb");
    assert_string_equal(mnemonic_canonical("cmovg"), "cmovnle");
    assert_string_equal(mnemonic_canonical("jecxz"), "jecxz");
}

static void check_text(const char *hex, const char *expected)
{
    char text[DECODE_TEXT_SIZE];

    assert_string_equal(decode_text(decode_hex(hex), 0x401000, text), expected);
}

static void test_text(void **state)
{
    (void)state;
    check_text("b8 01 00 00 00", "mov eax, 0x1");
    check_text("8b 45 f8", "mov eax, dword ptr [rbp-0x8]");
    check_text("75 fe", "jnz 0x401000");
    check_text("ff 25 ab 00 00 00", "jmp qword ptr [rip+0xab]");
    check_text("f3 48 ab", "rep stosq");
    check_text("06", "(bad)");
}

static void test_extensions(void **state)
{
    static const char *const cases[][2] = {
        {"48 01 d8", "base"},
        {"0f 05", "base"},
        {"d8 c1", "x87"},
        {"0f fe c1", "mmx"},
        {"0f 58 c1", "sse"},
        {"f2 0f 58 c1", "sse2"},
        {"66 0f fe c1", "sse2"},
        {"f2 0f 7c c1", "sse3"},
        {"66 0f 38 00 c1", "ssse3"},
        {"66 0f 38 40 c1", "sse4"},
        {"66 0f 38 dc c1", "aes"},
        {"0f 38 c9 c1", "sha"},
        {"c5 f1 fe c2", "avx"},
        {"c5 f5 fe c2", "avx2"},
        {"c4 e2 7d 18 03", "avx"},
        {"c4 e2 7d 18 c1", "avx2"},
        {"c4 e2 6d 90 04 88", "avx2"},
        {"c4 e2 f5 b8 c2", "fma"},
        {"c4 e2 60 f2 c1", "bmi1"},
        {"c4 e2 e3 f6 c1", "bmi2"},
        {"c5 fb 93 c0", "avx512"},
        {"62 f1 7c 48 58 ca", "avx512"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(decode_hex(cases[i][0])->extension, cases[i][1]);
}

static void check_flops(const char *hex, enum xtrace_precision precision, unsigned width,
                        unsigned operations)
{
    struct xtrace_flops flops = decode_hex(hex)->flops;

    if (flops.precision != precision || flops.width != width || flops.operations != operations)
        fail_msg("%s: precision %u, width %u, %u operations", hex, flops.precision, flops.width,
                 flops.operations);
}

static void test_flops(void **state)
{
    (void)state;
    check_flops("f3 0f 58 c1", XTRACE_SINGLE, 0, 1);          // addss
    check_flops("f2 0f 59 03", XTRACE_DOUBLE, 0, 1);          // mulsd
    check_flops("0f 51 c1", XTRACE_SINGLE, 128, 4);           // sqrtps
    check_flops("66 0f 5f c1", XTRACE_DOUBLE, 128, 2);        // maxpd
    check_flops("66 0f 3a 40 c1 ff", XTRACE_SINGLE, 128, 8);  // dpps
    check_flops("c5 f4 58 c2", XTRACE_SINGLE, 256, 8);        // vaddps
    check_flops("c4 e2 f1 b9 c2", XTRACE_DOUBLE, 0, 2);       // vfmadd231sd
    check_flops("c4 e2 f5 b8 c2", XTRACE_DOUBLE, 256, 8);     // vfmadd231pd
    check_flops("c4 e2 75 b6 c2", XTRACE_SINGLE, 256, 16);    // vfmaddsub231ps
    check_flops("62 f2 75 48 bc c2", XTRACE_SINGLE, 512, 32); // vfnmadd231ps
    check_flops("62 f5 7c 48 58 ca", XTRACE_HALF, 512, 32);   // vaddph
    check_flops("de c9", XTRACE_EXTENDED, 0, 1);              // fmulp
    check_flops("da 03", XTRACE_EXTENDED, 0, 1);              // fiadd
    check_flops("d9 fa", XTRACE_EXTENDED, 0, 1);              // fsqrt
}

static void test_what_is_not_arithmetic(void **state)
{
    // add, paddd, pmaxsd, xorps, movsd, cvtsi2sd, cmpps, fld, fchs
    static const char *const cases[] = {
        "48 01 d8",    "66 0f fe c1", "66 0f 38 3d c1", "0f 57 c1", "f2 0f 10 c1",
        "f2 0f 2a c0", "0f c2 c1 01", "dd 03",          "d9 e0",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_flops(cases[i], XTRACE_NO_PRECISION, 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_registers), cmocka_unit_test(test_synonyms),
        cmocka_unit_test(test_text),      cmocka_unit_test(test_extensions),
        cmocka_unit_test(test_flops),     cmocka_unit_test(test_what_is_not_arithmetic),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
