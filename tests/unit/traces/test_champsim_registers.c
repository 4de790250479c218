#include "../unit.h"

#include <string.h>

#include "../decode/hex.h"
#include "decode/registers.h"
#include "traces/champsim_registers.h"
#include "util/array.h"

struct example {
    const char *bytes, *destinations, *sources;
};

// ChampSim's three special numbers, and ours as the manual gives them.
static uint8_t number_named(const char *name)
{
    static const char *const special[] = {
        [6] = "sp", [25] = "flags", [26] = "ip", [255] = "memory"};

    for (size_t number = 0; number < COUNT_OF(special); number++) {
        if (special[number] && strcmp(special[number], name) == 0)
            return number;
    }
    assert_true(register_named(name));
    return 32 + register_named(name);
}

static bool holds_just(const uint8_t *slots, size_t count, const char *names)
{
    char *copy = xstrdup(names), *rest;
    size_t named = 0;
    bool all = true;

    for (char *name = strtok_r(copy, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
        all &= memchr(slots, number_named(name), count) != NULL;
        named++;
    }
    free(copy);
    return all && strnlen((const char *)slots, count) == named;
}

static void check(const struct example *examples, size_t count)
{
    for (const struct example *example = examples; example < examples + count; example++) {
        struct champsim_registers got = champsim_registers_of(decode_hex(example->bytes));

        if (!holds_just(got.destinations, 2, example->destinations) ||
            !holds_just(got.sources, 4, example->sources))
            fail_msg("%s: %d %d <- %d %d %d %d", example->bytes, got.destinations[0],
                     got.destinations[1], got.sources[0], got.sources[1], got.sources[2],
                     got.sources[3]);
    }
}

static void dependencies_are_true_ones(void **state)
{
    static const struct example examples[] = {
        {"89 d8", "rax", "rbx"},                       // mov eax, ebx
        {"88 fc", "rax", "rbx rax"},                   // mov ah, bh
        {"0f 94 c0", "rax", "flags rax"},              // setz al
        {"0f 44 c3", "rax", "rbx rax flags"},          // cmovz eax, ebx
        {"0f 44 04 0b", "rax", "rbx rcx rax flags"},   // cmovz eax, [rbx+rcx]
        {"0f bc c3", "rax flags", "rbx rax"},          // bsf eax, ebx
        {"48 8b 05 00 00 00 00", "rax", ""},           // mov rax, [rip]
        {"64 48 8b 04 25 28 00 00 00", "rax", ""},     // mov rax, fs:[0x28]
        {"5b", "rbx sp", "sp"},                        // pop rbx
        {"48 f7 e3", "rax rdx", "rax rbx"},            // mul rbx: no room for the flags
        {"31 c0", "rax flags", ""},                    // xor eax, eax
        {"48 29 c0", "rax flags", ""},                 // sub rax, rax
        {"30 c0", "rax flags", "rax"},                 // xor al, al
        {"31 d8", "rax flags", "rax rbx"},             // xor eax, ebx
        {"83 f0 01", "rax flags", "rax"},              // xor eax, 1
        {"35 01 00 00 00", "rax flags", "rax"},        // xor eax, 1
        {"48 31 00", "flags", "rax"},                  // xor [rax], rax
        {"66 0f ef c0", "zmm0", ""},                   // pxor xmm0, xmm0
        {"c5 f1 ef c1", "zmm0", ""},                   // vpxor xmm0, xmm1, xmm1
        {"c5 f9 ef c1", "zmm0", "zmm0 zmm1"},          // vpxor xmm0, xmm0, xmm1
        {"f2 0f 2a c0", "zmm0", "rax zmm0"},           // cvtsi2sd xmm0, eax
        {"f2 0f 10 c1", "zmm0", "zmm1 zmm0"},          // movsd xmm0, xmm1
        {"f2 0f 10 00", "zmm0", "rax"},                // movsd xmm0, [rax]
        {"c5 fc 28 c1", "zmm0", "zmm1"},               // vmovaps ymm0, ymm1
        {"62 f1 7c 49 28 c1", "zmm0", "zmm1 k1 zmm0"}, // vmovaps zmm0{k1}, zmm1
        {"62 f1 7c c9 28 c1", "zmm0", "zmm1 k1"},      // vmovaps zmm0{k1}{z}, zmm1
        {"0f 05", "rax rcx", "rax rdi rsi rdx"},       // syscall
        {"f3 0f 1e fa", "", ""},                       // endbr64
    };

    (void)state;
    check(examples, COUNT_OF(examples));
}

static void branches_have_the_sets_of_their_types(void **state)
{
    static const struct example examples[] = {
        {"eb 00", "ip", "ip"},                          // jmp
        {"74 00", "ip", "ip flags"},                    // jz
        {"e3 00", "ip", "ip rcx"},                      // jrcxz
        {"e1 00", "ip rcx", "ip rcx flags"},            // loope
        {"ff e0", "ip", "rax"},                         // jmp rax
        {"ff 25 00 00 00 00", "ip", "memory"},          // jmp [rip], as in a PLT
        {"ff 64 24 08", "ip", "memory"},                // jmp [rsp+8]
        {"ff 24 c4", "ip", "rax"},                      // jmp [rsp+rax*8]
        {"e8 00 00 00 00", "ip sp", "ip sp"},           // call
        {"ff 14 c3", "ip sp", "ip sp rbx rax"},         // call [rbx+rax*8]
        {"ff 15 00 00 00 00", "ip sp", "ip sp memory"}, // call [rip]
        {"ff 14 24", "ip sp", "ip sp memory"},          // call [rsp]
        {"c3", "ip sp", "sp"},                          // ret
    };

    (void)state;
    check(examples, COUNT_OF(examples));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dependencies_are_true_ones),
        cmocka_unit_test(branches_have_the_sets_of_their_types),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
