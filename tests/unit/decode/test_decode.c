// Records of canned instructions. Expected values are from Intel's manual and Pin's register lists.
#include <string.h>

#include "../unit.h"
#include "decode/decode.h"
#include "describe.h"
#include "hex.h"
#include "util/array.h"

static void check(const char *hex, const char *expected)
{
    char text[DESCRIPTION_SIZE];

    assert_string_equal(describe(decode_hex(hex), text), expected);
}

static void test_integer_registers(void **state)
{
    (void)state;
    check("b8 01 00 00 00", "mov: -> eax");
    check("48 b8 01 00 00 00 00 00 00 00", "mov: -> rax");
    check("48 01 d8", "add: rax rbx -> rax rflags");
    check("48 31 ff", "xor: rdi -> rdi rflags");
    check("88 e1", "mov: ah -> cl");
    check("40 88 e1", "mov: spl -> cl");
    check("48 11 d8", "adc: rax rbx rflags -> rax rflags");
    check("d3 e0", "shl: eax cl -> eax rflags");
    check("0f 44 c1", "cmovz: ecx rflags -> eax");
    check("0f 97 c0", "setnbe: rflags -> al");
    check("f6 f3", "div: bl ax -> ax rflags");
    check("48 f7 e3", "mul: rbx rax -> rax rdx rflags");
    check("6b c1 03", "imul: ecx -> eax rflags");
    check("48 99", "cqo: rax -> rdx");
    check("9f", "lahf: rflags -> ah");
    check("f5", "cmc: rflags -> rflags");
    check("66 48 0f 38 f6 c3", "adcx: rax rbx rflags -> rax rflags");
    check("67 66 48 0f 38 f6 c3", "adcx: rax rbx rflags -> rax rflags");
    check("c4 e2 e3 f6 c1", "mulx: rcx rdx -> rax rbx");
    check("0f a2", "cpuid: eax ecx -> eax ebx ecx edx");
    check("0f 31", "rdtsc: -> eax edx");
    check("41 90", "xchg: r8d eax -> r8d eax");
}

static void test_what_accesses_nothing(void **state)
{
    (void)state;
    check("90", "nop: ->");
    check("66 2e 0f 1f 84 00 00 00 00 00", "nop: ->");
    check("64 67 90", "nop: ->");
    check("f3 0f 1e fa", "endbr64: ->");
    check("48 8d 35 10 00 00 00", "lea: rip -> rsi");
    check("64 48 8d 04 00", "lea: rax -> rax");
    check("0f 18 0b", "prefetcht0: rbx ->; p64 [rbx]");
    check("0f ae 3b", "clflush: rbx ->; p64 [rbx]");
    check("66 0f ae 33", "clwb: rbx ->; p64 [rbx]");
    check("0f 1c 03", "cldemote: rbx ->; p64 [rbx]");
}

static void test_explicit_memory(void **state)
{
    (void)state;
    check("8b 44 8b f8", "mov: rbx rcx -> eax; r4 [rbx+rcx*4-0x8]");
    check("64 48 8b 04 25 28 00 00 00", "mov: fs -> rax; r8 fs:[+0x28]");
    check("2e 8b 03", "mov: rbx -> eax; r4 [rbx]");
    check("67 8b 03", "mov: ebx -> eax; r4 [ebx]32");
    check("67 49 8b 04 0d 10 00 00 00", "mov: ecx -> rax; r8 [+ecx*1+0x10]32");
    check("f7 03 01 00 00 00", "test: rbx -> rflags; r4 [rbx]");
    check("66 ff 03", "inc: rbx -> rflags; rw2 [rbx]");
    check("0f 44 01", "cmovz: rcx rflags -> eax; r4 [rcx]");
    check("f0 48 0f b1 0b", "cmpxchg: rbx rcx rax -> rax rflags; rw8 [rbx]");
    check("48 0f c7 0f", "cmpxchg16b: rdi rdx rax rcx rbx -> rdx rax rflags; rw16 [rdi]");
    check("48 0f ab 0b", "bts: rbx rcx -> rflags; rw8 [rbx] bit rcx");
    check("0f ba 23 21", "bt: rbx -> rflags; r4 [rbx]");
    check("d7", "xlat: rbx al -> al; r1 [rbx+al*1]");
    check("0f ae 1b", "stmxcsr: rbx mxcsr ->; w4 [rbx]");
    check("0f ae 03", "fxsave: rbx ->; w512 [rbx]");
    check("0f c7 23", "xsavec: rbx edx eax xcr0 ->; w576 [rbx]");
    check("c4 e2 7b 4b 04 08", "tileloadd: rax rcx -> tmm0; r1024 [rax]");
    check("c4 e2 7a 4b 04 08", "tilestored: rax rcx tmm0 ->; w1024 [rax]");
    check("0f 01 fc", "clzero: rax ->; w64 [rax]");
}

static void test_stack(void **state)
{
    (void)state;
    check("55", "push: rbp rsp -> rsp; w8 [rsp-0x8]");
    check("66 50", "push: ax rsp -> rsp; w2 [rsp-0x2]");
    check("6a 01", "push: rsp -> rsp; w8 [rsp-0x8]");
    check("67 50", "push: rax rsp -> rsp; w8 [rsp-0x8]");
    check("ff 74 24 08", "push: rsp -> rsp; r8 [rsp+0x8]; w8 [rsp-0x8]");
    check("5d", "pop: rsp -> rbp rsp; r8 [rsp]");
    check("8f 03", "pop: rbx rsp -> rsp; r8 [rsp]; w8 [rbx]");
    check("8f 44 24 08", "pop: rsp -> rsp; r8 [rsp]; w8 [rsp+0x10]");
    check("9c", "pushfq: rsp rflags -> rsp; w8 [rsp-0x8]");
    check("c9", "leave: rbp rsp -> rbp rsp; r8 [rbp]");
    check("c8 10 00 00", "enter: rbp rsp -> rbp rsp; w8 [rsp-0x8]");
    check("c8 10 00 01", "enter: rbp rsp -> rbp rsp; w16 [rsp-0x10]");
    check("c8 10 00 03", "enter: rbp rsp -> rbp rsp; r16 [rbp-0x10]; w32 [rsp-0x20]");
}

static void test_strings(void **state)
{
    (void)state;
    check("f3 48 ab", "stosq: rdi rax rcx rflags -> rdi rcx; w8 [rdi]; rep");
    check("66 f3 ab", "stosw: rdi ax rcx rflags -> rdi rcx; w2 [rdi]; rep");
    check("f3 a5", "movsd: rdi rsi rcx rflags -> rdi rsi rcx; r4 [rsi]; w4 [rdi]; rep");
    check("f2 a4", "movsb: rdi rsi rcx rflags -> rdi rsi rcx; r1 [rsi]; w1 [rdi]; rep");
    check("64 a4", "movsb: rdi rsi fs rflags -> rdi rsi; r1 fs:[rsi]; w1 [rdi]");
    check("48 a7", "cmpsq: rsi rdi rflags -> rsi rdi rflags; r8 [rsi]; r8 [rdi]");
    check("67 48 a7", "cmpsq: esi edi rflags -> esi edi rflags; r8 [esi]32; r8 [edi]32");
    check("f2 ae", "scasb: al rdi rcx rflags -> rdi rcx rflags; r1 [rdi]; rep");
    check("ac", "lodsb: rsi rflags -> al rsi; r1 [rsi]");
}

static void test_branches(void **state)
{
    (void)state;
    check("eb fe", "jmp: rip -> rip; branch-0x2");
    check("75 f0", "jnz: rip rflags -> rip; conditional branch-0x10");
    check("0f 8f 00 01 00 00", "jnle: rip rflags -> rip; conditional branch+0x100");
    check("e2 f0", "loop: rcx rip -> rcx rip; conditional branch-0x10");
    check("67 e3 02", "jecxz: ecx rip -> rip; conditional branch+0x2");
    check("3e ff e0", "jmp: rax -> rip; indirect branch");
    check("f2 ff 25 10 00 00 00", "jmp: rip -> rip; r8 [rip+0x10]; indirect branch");
    check("e8 10 00 00 00", "call: rip rsp -> rip rsp; w8 [rsp-0x8]; call+0x10");
    check("66 66 48 e8 10 00 00 00", "call: rip rsp -> rip rsp; w8 [rsp-0x8]; call+0x10");
    check("ff 10", "call: rax rip rsp -> rip rsp; r8 [rax]; w8 [rsp-0x8]; indirect call");
    check("f3 c3", "ret: rsp -> rip rsp; r8 [rsp]; return");
    check("c2 08 00", "ret: rsp -> rip rsp; r8 [rsp]; return");
    check("ff 28", "jmp: rax -> rip; r6 [rax]; indirect branch");
    check("48 cb", "ret: rsp -> rip rsp; r16 [rsp]; return");
    check("48 cf", "iretq: rsp rflags -> rip rsp rflags; r40 [rsp]; return");
    check("0f 05", "syscall: -> rip rcx r11 rflags; syscall");
    check("c7 f8 10 00 00 00", "xbegin: rip -> rip eax; conditional branch+0x10");
    assert_int_equal(decode_hex("cd 80")->branch, XTRACE_SYSCALL);
    assert_int_equal(decode_hex("cd 03")->branch, XTRACE_NO_BRANCH);
    assert_int_equal(decode_hex("cc")->branch, XTRACE_NO_BRANCH);
    assert_int_equal(decode_hex("0f 01 d5")->branch, XTRACE_NO_BRANCH); // xend
}

static void test_x87(void **state)
{
    (void)state;
    check("db 2b", "fld: rbx -> st0 x87status; r10 [rbx]");
    check("dd 1b", "fstp: rbx st0 -> x87status; w8 [rbx]");
    check("d8 c1", "fadd: st0 st1 -> st0 x87status");
    check("de c1", "faddp: st1 st0 -> st1 x87status");
    check("d8 d1", "fcom: st0 st1 -> x87status");
    check("df f1", "fcomip: st0 st1 -> rflags x87status");
    check("d9 e5", "fxam: st0 -> x87status");
    check("df e0", "fnstsw: x87status -> ax x87status");
    check("d9 2b", "fldcw: rbx -> x87control x87status; r2 [rbx]");
    check("d9 33", "fnstenv: rbx -> x87status; w28 [rbx]");
}

static void test_sse_and_avx(void **state)
{
    (void)state;
    check("0f 11 03", "movups: rbx xmm0 ->; w16 [rbx]");
    check("f2 0f 10 03", "movsd: rbx -> xmm0; r8 [rbx]");
    check("66 0f ef c0", "pxor: xmm0 -> xmm0");
    check("0f 2f 03", "comiss: xmm0 rbx -> rflags; r4 [rbx]");
    check("0f c2 c1 01", "cmpps: xmm0 xmm1 -> xmm0");
    check("0f 60 03", "punpcklbw: mm0 rbx -> mm0; r4 [rbx]");
    check("66 0f 79 c1", "extrq: xmm0 xmm1 -> xmm0");
    check("66 0f 38 14 ca", "blendvps: xmm1 xmm2 xmm0 -> xmm1");
    check("66 0f 3a 63 c1 00", "pcmpistri: xmm0 xmm1 -> ecx rflags");
    check("66 0f f7 c1", "maskmovdqu: xmm0 xmm1 rdi ->; w16 [rdi]");
    check("c5 f4 58 c2", "vaddps: ymm1 ymm2 -> ymm0");
    check("c4 e2 f5 b8 03", "vfmadd231pd: ymm0 ymm1 rbx -> ymm0; r32 [rbx]");
    check("c4 e2 7d 18 03", "vbroadcastss: rbx -> ymm0; r4 [rbx]");
    check("c4 e2 75 2e 03", "vmaskmovps: rbx ymm1 ymm0 ->; w32 [rbx]");
    check("c4 e2 6d 90 04 88", "vpgatherdd: ymm0 rax ymm1 ymm2 -> ymm0 ymm2; "
                               "r4 [rax+ymm1*4] 8 lanes by 4 if ymm2");
}

static void test_avx512(void **state)
{
    (void)state;
    check("62 f1 7c 48 58 4b 01", "vaddps: zmm0 rbx -> zmm1; r64 [rbx+0x40]");
    check("62 f1 7c 49 58 ca", "vaddps: zmm1 k1 zmm0 zmm2 -> zmm1");
    check("62 f1 7c c9 58 ca", "vaddps: k1 zmm0 zmm2 -> zmm1");
    check("62 f1 7c 58 58 4b 01", "vaddps: zmm0 rbx -> zmm1; r4 [rbx+0x4]");
    check("62 f1 7c 49 11 0b", "vmovups: rbx k1 zmm1 ->; w64 [rbx]");
    check("62 f2 f5 78 a8 e2", "vfmadd213pd: zmm4 zmm1 zmm2 -> zmm4");
    check("62 e1 f5 20 ef 4c 17 fe", "vpxorq: ymm17 rdi rdx -> ymm17; r32 [rdi+rdx*1-0x40]");
    check("62 f3 7d 20 3f 07 00", "vpcmpb: ymm16 rdi -> k0; r32 [rdi]");
    check("62 f1 fd 08 7e 43 02", "vmovq: rbx xmm0 ->; w8 [rbx+0x10]");
    check("c5 fb 93 c0", "kmovd: k0 -> eax");
    check("c4 e1 f9 98 c1", "kortestd: k0 k1 -> rflags");
    check("62 f2 7d 49 a1 04 88", "vpscatterqd: rax zmm1 k1 ymm0 -> k1; "
                                  "w4 [rax+zmm1*4] 8 lanes by 8 if k1");
}

static void test_unknown_bytes(void **state)
{
    // Invalid in 64-bit mode; cut short; prefixes alone; a jump that only Knights Corner had.
    static const char *const cases[] = {
        "06",    "d6", "48 8b", "e8 00 00", "0f",
        "0f 38", "c5", "c4 e2", "62 f1 7c", "66",
        "f3",    "f0", "48",    "f2 66",    "c5 f8 85 00 00 00 00",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        check(cases[i], "(bad): ->");
        assert_true(decode_hex(cases[i])->undecoded);
    }
}

static void test_length_limit(void **state)
{
    uint8_t bytes[XTRACE_MAX_LENGTH + 1];

    (void)state;
    memset(bytes, 0x66, sizeof(bytes));
    bytes[XTRACE_MAX_LENGTH] = 0x90;
    assert_true(decode(&test_inventory.decoder, bytes, sizeof(bytes))->undecoded);
    assert_int_equal(decode(&test_inventory.decoder, bytes, sizeof(bytes))->length,
                     XTRACE_MAX_LENGTH);
    assert_string_equal(decode(&test_inventory.decoder, bytes + 1, XTRACE_MAX_LENGTH)->mnemonic,
                        "nop");
}

static void test_records_outlive_later_ones(void **state)
{
    const struct xtrace_op *first = decode_hex("ff 33");
    char text[DESCRIPTION_SIZE];

    (void)state;
    for (int i = 0; i < 5000; i++)
        decode_hex("48 01 03");
    assert_string_equal(describe(first, text), "push: rbx rsp -> rsp; r8 [rbx]; w8 [rsp-0x8]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_integer_registers),
        cmocka_unit_test(test_what_accesses_nothing),
        cmocka_unit_test(test_explicit_memory),
        cmocka_unit_test(test_stack),
        cmocka_unit_test(test_strings),
        cmocka_unit_test(test_branches),
        cmocka_unit_test(test_x87),
        cmocka_unit_test(test_sse_and_avx),
        cmocka_unit_test(test_avx512),
        cmocka_unit_test(test_unknown_bytes),
        cmocka_unit_test(test_length_limit),
        cmocka_unit_test(test_records_outlive_later_ones),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
