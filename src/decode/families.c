#include "decode/families.h"

#include <string.h>

#include "decode/patterns.h"

// Most rows leave the last columns empty.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// clang-format off
static const struct family general[] = {
    // mnemonics                         operands  reads              writes
    {"mov movzx movsx movsxd",              "wr"},
    {"lea",                                 "w-"},
    {"add sub and or xor",                  "xr",  "",                "rflags"},
    {"cmp test",                            "rr",  "",                "rflags"},
    {"adc sbb rcl rcr",                     "x*",  "rflags",          "rflags"},
    {"inc dec neg shl shr sar rol ror shld shrd", "x*", "",           "rflags"},
    {"not bswap",                           "x"},
    {"cmov*",                               "wr",  "rflags"},
    {"set*",                                "w",   "rflags"},
    {"nop",                                 "*",   .rule = RULE_TOUCHES_NOTHING},
    {"endbr32 endbr64",                     "",    .extension = "cet"},

    // Branches
    {"jmp",                                 "r",   "",                "rip",      RULE_JUMP},
    {"jrcxz jecxz",                         "r",   "@rcx rip",        "rip",      RULE_CONDITIONAL_JUMP},
    {"j*",                                  "r",   "rip rflags",      "rip",      RULE_CONDITIONAL_JUMP},
    {"loop",                                "r",   "@rcx rip",        "@rcx rip", RULE_CONDITIONAL_JUMP},
    {"loope loopne",                        "r",   "@rcx rip rflags", "@rcx rip", RULE_CONDITIONAL_JUMP},
    {"call",                                "r",   "rip",             "rip",      RULE_CALL},
    {"ret",                                 "*",   "",                "rip",      RULE_RETURN},
    {"syscall",                             "",    "",    "rip rcx r11 rflags",   RULE_SYSCALL},

    // The stack
    {"push",                                "r",   "",                "",         RULE_PUSH},
    {"pop",                                 "w",   "",                "",         RULE_POP},
    {"pushfq",                        "",    "rsp rflags",      "",         RULE_PUSH},
    {"popfq",                          "",    "rsp rflags",      "rsp rflags", RULE_POP},
    {"leave",                               "",    "rbp rsp",         "rbp rsp",  RULE_LEAVE},

    // Strings
    {"movs[bwdq] stos[bwdq] lods[bwdq]",    "wr",  "rflags",          "",         RULE_STRING},
    {"cmps[bwdq] scas[bwdq]",               "rr",  "rflags",          "rflags",   RULE_STRING},

    // Multiplication and widening
    {"mul imul",                            "r",   "",                "rflags",   RULE_MULTIPLY},
    {"div idiv",                            "r",   "",                "rflags",   RULE_DIVIDE},
    {"imul",                                "xr",  "",                "rflags"},
    {"imul",                                "wrr", "",                "rflags"},
    {"cbw",                                 "",    "al",              "ax"},
    {"cwde",                                "",    "ax",              "eax"},
    {"cdqe",                                "",    "eax",             "rax"},
    {"cwd cdq cqo",                         "",    "<rax",            "<rdx"},

    // Exchanges. cmpxchg writes its memory operand even when the comparison fails.
    {"xchg",                                "xx"},
    {"xadd",                                "xx",  "",                "rflags"},
    {"cmpxchg",                             "xr",  "<rax",            "<rax rflags"},
    {"cmpxchg8b",                           "x",   "edx eax ecx ebx", "edx eax rflags"},
    {"cmpxchg16b",                          "x",   "rdx rax rcx rbx", "rdx rax rflags"},

    // Bits
    {"bt",                                  "rr",  "",       "rflags", RULE_BIT_TEST},
    {"btc btr bts",                         "xr",  "",       "rflags", RULE_BIT_TEST},
    {"bsf bsr",                             "wr",  "",       "rflags"},
    {"popcnt",                              "wr",  "",       "rflags", .extension = "sse4"},
    {"lzcnt",                               "wr",  "",       "rflags", .extension = "lzcnt"},
    {"tzcnt andn bextr blsi blsmsk blsr",   "w*",  "",       "rflags", .extension = "bmi1"},
    {"bzhi",                                "wrr", "",       "rflags", .extension = "bmi2"},
    {"pdep pext rorx sarx shlx shrx",       "wrr",                     .extension = "bmi2"},
    {"mulx",                                "wwr", "<rdx",             .extension = "bmi2"},
    {"adcx adox",                           "xr",  "rflags", "rflags", .extension = "adx"},
    {"crc32",                               "xr",                      .extension = "sse4"},
    {"movbe",                               "wr",                      .extension = "movbe"},

    // Flags
    {"clc stc cld std",                     "",    "",                "rflags"},
    {"cmc",                                 "",    "rflags",          "rflags"},
    {"lahf",                                "",    "rflags",          "ah"},
    {"sahf",                                "",    "ah",              "rflags"},

    // Caches and ordering
    {"prefetcht[012] prefetchnta",          "-",   .rule = RULE_PREFETCH, .extension = "sse"},
    {"prefetch prefetchw",                  "-",   .rule = RULE_PREFETCH, .extension = "prefetchw"},
    {"clflush",                             "-",   .rule = RULE_PREFETCH, .extension = "clflush"},
    {"movnti",                              "wr",  .extension = "sse2"},
    {"lfence mfence",                       "",    .extension = "sse2"},
    {"sfence",                              "",    .extension = "sse"},
    {"pause hlt ud2",                       ""},

    // The processor's state. An xsave area counts as its fixed part: the legacy area and the header.
    {"cpuid",                  "",  "eax ecx",      "eax ebx ecx edx"},
    {"rdtsc",                  "",  "",             "eax edx"},
    {"rdtscp",                 "",  "",             "eax edx ecx",      .extension = "rdtscp"},
    {"rdrand",                 "w", "",             "rflags",           .extension = "rdrand"},
    {"rdseed",                 "w", "",             "rflags",           .extension = "rdseed"},
    {"xgetbv",                 "",  "ecx xcr0",     "edx eax",          .extension = "xsave"},
    {"xsave xsave64 xsaveopt*", "x", "edx eax xcr0", .memory_size = 576, .extension = "xsave"},
    {"xsavec xsavec64",        "w", "edx eax xcr0", .memory_size = 576, .extension = "xsave"},
    {"xrstor xrstor64",        "r", "edx eax xcr0", .memory_size = 576, .extension = "xsave"},
    {"fxsave fxsave64",        "w",                 .memory_size = 512, .extension = "sse"},
    {"fxrstor fxrstor64",      "r",                 .memory_size = 512, .extension = "sse"},
    {"ldmxcsr",                "r", "",             "mxcsr",            .extension = "sse"},
    {"stmxcsr",                "w", "mxcsr",                            .extension = "sse"},
    {"vldmxcsr",               "r", "",             "mxcsr",            .extension = "avx"},
    {"vstmxcsr",               "w", "mxcsr",                            .extension = "avx"},
    {"vzeroupper vzeroall",    "",                                      .extension = "avx"},
    {"emms",                   "",                                      .extension = "mmx"},
    {"fwait",                  "",                                      .extension = "x87"},
    {0},
};

// Every x87 instruction also writes x87status.
static const struct family x87[] = {
    {"fld fild fbld",                                "r", "",           "st0"},
    {"fst fstp fist fistp fbstp",                    "w", "st0"},
    {"fisttp",                                       "w", "st0",        .extension = "sse3"},
    {"fxch",                                         "x", "st0",        "st0"},
    {"fadd* fiadd fsub* fisub* fmul* fimul fdiv* fidiv*", "r", "st0",   "st0"},
    {"fadd* fsub* fmul* fdiv*",                      "xr"},
    {"fcom fcomp ficom ficomp",                      "r", "st0"},
    {"fcom fcomp fucom fucomp",                      "rr"},
    {"fcomi fcomip fucomi fucomip",                  "rr", "",          "rflags"},
    {"fcmov*",                                       "wr", "rflags"},
    {"fcompp fucompp",                               "",  "st0 st1"},
    {"fldz fld1 fldpi fldl2[et] fldl[gn]2",          "",  "",           "st0"},
    {"fabs fchs fsqrt frndint fsin fcos f2xm1",      "",  "st0",        "st0"},
    {"fprem fprem1 fscale",                          "",  "st0 st1",    "st0"},
    {"fpatan fyl2x fyl2xp1",                         "",  "st0 st1",    "st1"},
    {"fptan fsincos fxtract",                        "",  "st0",        "st0 st1"},
    {"ftst fxam",                                    "",  "st0"},
    {"fldcw",                                        "r", "",           "x87control"},
    {"fnstcw",                                       "w", "x87control"},
    {"fnstsw",                                       "w", "x87status",  .memory_size = 2},
    {"fldenv",                                       "r", .memory_size = 28},
    {"fnstenv",                                      "w", .memory_size = 28},
    {"fnclex fninit fincstp fdecstp",                ""},
    {0},
};

// MMX and SSE: the first operand is a source too, unless a row says otherwise.
static const struct family sse[] = {
    {"mov* pmov* lddqu pshuf[dw] pshuf[hl]w pextr? extractps pabs? phminposuw", "w*"},
    {"cvtsi2s[sd]",                         "xr"},
    {"cvt* sqrt* rcp* rsqrt* round* aesimc aeskeygenassist", "w*"},
    {"comiss ucomiss",                      "rr",  "",        "rflags", .memory_size = 4},
    {"comisd ucomisd",                      "rr",  "",        "rflags", .memory_size = 8},
    {"ptest",                               "rr",  "",        "rflags"},
    {"punpckl*",                            "xr",  .rule = RULE_MMX_READS_HALF},
    {"pcmpistri",                           "rrr", "",        "ecx rflags"},
    {"pcmpistrm",                           "rrr", "",        "xmm0 rflags"},
    {"pcmpestri",                           "rrr", "<rax <rdx", "ecx rflags"},
    {"pcmpestrm",                           "rrr", "<rax <rdx", "xmm0 rflags"},
    {"blendvp[sd] pblendvb sha256rnds2",    "x*",  "xmm0"},
    {"maskmovq maskmovdqu",                 "rr",  .rule = RULE_STORE_AT_RDI},
    {"*",                                   "x*"},
    {0},
};

// VEX and EVEX: the first operand is only written, unless a row says otherwise.
static const struct family avx[] = {
    {"vf*m*[123][123][123]* vpternlog? vperm[it]2* vfixupimm* vpmadd52* vpdp* vpsh[lr]dv?", "x*"},
    {"vcomiss vucomiss",                    "rr",  "",        "rflags", .memory_size = 4},
    {"vcomisd vucomisd",                    "rr",  "",        "rflags", .memory_size = 8},
    {"vptest vtestp[sd] kortest? ktest?",   "rr",  "",        "rflags"},
    {"vpcmpistri",                          "rrr", "",        "ecx rflags"},
    {"vpcmpistrm",                          "rrr", "",        "xmm0 rflags"},
    {"vpcmpestri",                          "rrr", "<rax <rdx", "ecx rflags"},
    {"vpcmpestrm",                          "rrr", "<rax <rdx", "xmm0 rflags"},
    {"vmaskmovdqu",                         "rr",  .rule = RULE_STORE_AT_RDI},
    {"vblendmp[sd] vpblendm?",              "w*",  .rule = RULE_MASK_SELECTS},
    {"v*gather* v*scatter* v4f* vp4* vgf2p8affine* vpermil2p?", "*",   .rule = RULE_LEFT_TO_ZYDIS},
    {"*",                                   "w*"},
    {0},
};
// clang-format on

static bool fits(const char *operands, unsigned count)
{
    size_t named = strcspn(operands, "*");

    return operands[named] ? count >= named : count == named;
}

const struct family *family_find(enum unit unit, const char *mnemonic, unsigned operand_count)
{
    static const struct family *const tables[] = {
        [UNIT_GENERAL] = general, [UNIT_X87] = x87, [UNIT_SSE] = sse, [UNIT_AVX] = avx};

    for (const struct family *row = tables[unit]; row->mnemonics; row++)
        if (fits(row->operands, operand_count) && patterns_match(row->mnemonics, mnemonic))
            return row->rule == RULE_LEFT_TO_ZYDIS ? NULL : row;
    return NULL;
}
