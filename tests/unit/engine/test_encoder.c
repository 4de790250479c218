// What the encoder writes, as Zydis reads it.
#include <signal.h>

#include "decode/decode.h"
#include "engine/cache/translate/x86.h"
#include "unit.h"

static uint8_t bytes[256];
static struct arena arena = {.bytes = bytes};
static struct zone zone;

static struct zone *zone_of(uint32_t at, uint32_t end)
{
    memset(bytes, 0, sizeof bytes);
    zone = (struct zone){&arena, at, end};
    return &zone;
}

// The zone holds that one instruction, from `start` on.
static void check_text(uint32_t start, const char *expected)
{
    char text[DECODE_TEXT_SIZE];
    size_t length = decode_bytes_text(bytes + start, zone.at - start, start, text);

    assert_string_equal(text, expected);
    assert_int_equal(start + length, zone.at);
}

#define CHECK(expected, function, ...) \
    (function(zone_of(0, sizeof bytes), __VA_ARGS__), check_text(0, expected))

static void instructions_read_as_intended(void **state)
{
    (void)state;
    CHECK("mov qword ptr gs:[0x40], r11", x86_store, 0x40, R11);
    CHECK("mov rcx, qword ptr gs:[0x40]", x86_load, RCX, 0x40);
    CHECK("mov dword ptr gs:[0x8], 0x7", x86_store_u32, 8, 7);
    CHECK("movsxd r8, dword ptr gs:[0x8]", x86_load_s32, R8, 8);
    CHECK("movzx r9d, byte ptr gs:[0x8]", x86_load_u8, R9, 8);
    CHECK("inc qword ptr gs:[0x50008]", x86_increment, 0x50008);
    CHECK("add qword ptr gs:[0x8], 0x7f", x86_compute_at, X86_ADD, x86_slot(8), 127, 8);
    CHECK("add qword ptr gs:[0x8], 0x80", x86_compute_at, X86_ADD, x86_slot(8), 128, 8);
    CHECK("jmp qword ptr gs:[0x100]", x86_jump_through, 0x100);
    CHECK("mov r10d, 0x7fffffff", x86_set, R10, INT32_MAX);
    CHECK("mov rax, 0x100000000", x86_set, RAX, UINT64_C(1) << 32);
    CHECK("movzx ecx, sil", x86_move, RCX, RSI, 1);
    CHECK("movzx ecx, r11w", x86_move, RCX, R11, 2);
    CHECK("bswap r15", x86_swap_bytes, R15, 8);
    CHECK("cmp cx, word ptr [r11+0x2]", x86_compare, RCX, x86_at(R11, 2), 2);
    CHECK("pop r11", x86_pop, R11);
    CHECK("push r9", x86_push, R9);
    CHECK("push 0x1234", x86_push_u32, 0x1234);
    CHECK("ret 0x8", x86_return_dropping, 8);
    CHECK("mov byte ptr gs:[r9+0x10], cl", x86_store_byte_at, x86_at_slot(R9, 16), RCX);
    CHECK("sub r11, qword ptr [rsp+0x8]", x86_compute, X86_SUB, R11, x86_at(RSP, 8));
    CHECK("xor rax, r11", x86_compute_with, X86_XOR, RAX, R11);
    CHECK("cmp r11, 0x38", x86_compute_value, X86_CMP, R11, 0x38);
    CHECK("and rdx, 0x7ff", x86_compute_value, X86_AND, RDX, 0x7ff);
    CHECK("cmp byte ptr [rax], 0x3", x86_compute_at, X86_CMP, x86_at(RAX, 0), 3, 1);
    CHECK("adc qword ptr [rax], 0x100", x86_compute_at, X86_ADC, x86_at(RAX, 0), 256, 8);
    CHECK("inc rcx", x86_count_up, RCX);
    CHECK("shl rsi, 0x4", x86_shift, RSI, 4);
    CHECK("shr r8, 0x6", x86_shift, R8, -6);
    CHECK("imul rax, rax, 0x80", x86_multiply, RAX, 128);
    CHECK("test byte ptr [rax], 0x20", x86_test_bit, x86_at(RAX, 0), 5);
    CHECK("cmovb rsi, rdi", x86_move_if, X86_BELOW, RSI, RDI);
    CHECK("cmovz rdi, qword ptr [rax]", x86_load_if, X86_EQUAL, RDI, x86_at(RAX, 0));
    CHECK("mov dword ptr [rax], esi", x86_store_low_at, x86_at(RAX, 0), RSI);
    CHECK("mov byte ptr gs:[0x10], sil", x86_store_u8, 0x10, RSI);
    CHECK("prefetchw byte ptr [rax]", x86_prefetch, x86_at(RAX, 0));
    CHECK("jmp r9", x86_jump_to_register, R9);
    CHECK("jnz 0x1234", x86_jump, X86_NOT_EQUAL, 0x1234);
    CHECK("jrcxz 0x20", x86_jump_short, X86_JRCXZ, 0x20);
    CHECK("vmovups ymmword ptr gs:[0x40], ymm9", x86_store_vector, 0x40, 9, 32, false);
    CHECK("vmovups zmmword ptr gs:[0x40], zmm25", x86_store_vector, 0x40, 25, 64, false);
    CHECK("vmovmskpd r8d, ymm12", x86_sign_bits, R8, 12, 8);
    CHECK("movups xmmword ptr gs:[0x40], xmm9", x86_store_vector, 0x40, 9, 16, true);
    CHECK("vmovups xmmword ptr gs:[0x40], xmm9", x86_store_vector, 0x40, 9, 16, false);
    CHECK("vmovups ymmword ptr gs:[0x40], ymm17", x86_store_vector, 0x40, 17, 32, false);
    CHECK("rorx r9, rdx, 0xc", x86_rotate_right, R9, RDX, 12);
    CHECK("kmovw ecx, k3", x86_mask_bits, RCX, 3, 16);
    CHECK("kmovd r9d, k7", x86_mask_bits, R9, 7, 32);
    CHECK("kmovq rcx, k1", x86_mask_bits, RCX, 1, 64);
    CHECK("pmovmskb ecx, xmm12", x86_byte_signs, RCX, 12);
}

// As a base, rsp and r12 need a SIB byte, and rbp and r13 a displacement.
static void addresses_with_special_encodings(void **state)
{
    (void)state;
    CHECK("mov rax, qword ptr [rsp]", x86_load_at, RAX, x86_at(RSP, 0), 8);
    CHECK("mov rax, qword ptr [r12]", x86_load_at, RAX, x86_at(R12, 0), 8);
    CHECK("mov rax, qword ptr [rbp]", x86_load_at, RAX, x86_at(RBP, 0), 8);
    CHECK("mov eax, dword ptr [r13]", x86_load_at, RAX, x86_at(R13, 0), 4);
    CHECK("lea rcx, [r11-0x80]", x86_offset, RCX, R11, -128);
    CHECK("lea rcx, [r11+0x80]", x86_offset, RCX, R11, 128);
    CHECK("lea rax, [r13+r12*4]", x86_scaled_sum, RAX, R13, R12, 4);
    CHECK("bsf r11, rcx", x86_find_lowest_bit, R11, RCX);
    CHECK("bsr rax, r9", x86_find_highest_bit, RAX, R9);
    CHECK("mov rcx, qword ptr gs:[rcx*8+0x200]", x86_load_at, RCX, x86_in_table(0x200, RCX), 8);
}

// Only then can a running thread see the change whole.
static void a_jump_has_its_displacement_in_one_cache_line(void **state)
{
    (void)state;
    for (uint32_t start = 0; start < 64; start++) {
        uint32_t site = x86_jump(zone_of(start, sizeof bytes), X86_ALWAYS, 0);

        assert_int_equal(site / 64, (site + 3) / 64);
        x86_redirect(&arena, site, 0x5000);
        check_text(start, "jmp 0x5000");
    }
}

static sigjmp_buf aborted;

static void on_abort(int signal)
{
    siglongjmp(aborted, signal);
}

static bool store_aborts(struct zone *out)
{
    if (sigsetjmp(aborted, true))
        return true;
    x86_store(out, UINT32_MAX, RAX);
    return false;
}

static void writing_past_a_zone_aborts(void **state)
{
    struct sigaction before;

    (void)state;
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort}, &before);
    assert_false(store_aborts(zone_of(0, X86_STORE_BYTES)));
    assert_true(store_aborts(zone_of(0, X86_STORE_BYTES - 1)));
    assert_int_equal(bytes[X86_STORE_BYTES - 1], 0);
    sigaction(SIGABRT, &before, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instructions_read_as_intended),
        cmocka_unit_test(addresses_with_special_encodings),
        cmocka_unit_test(a_jump_has_its_displacement_in_one_cache_line),
        cmocka_unit_test(writing_past_a_zone_aborts),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
