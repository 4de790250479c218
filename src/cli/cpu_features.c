#include "cli/cpu_features.h"
#include "util/message.h"

#include <sys/platform/x86.h>

// glibc asked the CPU at start-up; asking again is slow in a virtual machine. Its own
// x86_cpu_active() shifts a signed 1 by up to 31 places, which is undefined.
static bool is_active(unsigned bit)
{
    return __x86_get_cpuid_feature_leaf(bit / 128)->active_array[bit / 32 % 4] >> bit % 32 & 1;
}

static const struct {
    const char *name;
    unsigned bit;
    enum isa_level level;
} known[] = {
    {"ssse3", x86_cpu_SSSE3, ISA_V2},
    {"sse4_1", x86_cpu_SSE4_1, ISA_V2},
    {"sse4_2", x86_cpu_SSE4_2, ISA_V2},
    {"popcnt", x86_cpu_POPCNT, ISA_V2},
    {"abm", x86_cpu_LZCNT, ISA_V3},
    {"movbe", x86_cpu_MOVBE, ISA_V3},
    {"bmi1", x86_cpu_BMI1, ISA_V3},
    {"bmi2", x86_cpu_BMI2, ISA_V3},
    {"adx", x86_cpu_ADX, ISA_NO_LEVEL},
    {"erms", x86_cpu_ERMS, ISA_NO_LEVEL},
    {"fsrm", x86_cpu_FSRM, ISA_NO_LEVEL},
    {"rtm", x86_cpu_RTM, ISA_NO_LEVEL},
    {"xsavec", x86_cpu_XSAVEC, ISA_NO_LEVEL},
    {"aes", x86_cpu_AES, ISA_NO_LEVEL},
    {"pclmulqdq", x86_cpu_PCLMULQDQ, ISA_NO_LEVEL},
    {"sha_ni", x86_cpu_SHA, ISA_NO_LEVEL},
    {"gfni", x86_cpu_GFNI, ISA_NO_LEVEL},
    {"vaes", x86_cpu_VAES, ISA_NO_LEVEL},
    {"avx", x86_cpu_AVX, ISA_V3},
    {"f16c", x86_cpu_F16C, ISA_V3},
    {"fma", x86_cpu_FMA, ISA_V3},
    {"fma4", x86_cpu_FMA4, ISA_NO_LEVEL},
    {"avx2", x86_cpu_AVX2, ISA_V3},
    {"avx512f", x86_cpu_AVX512F, ISA_V4},
    {"avx512bw", x86_cpu_AVX512BW, ISA_V4},
    {"avx512dq", x86_cpu_AVX512DQ, ISA_V4},
    {"avx512vl", x86_cpu_AVX512VL, ISA_V4},
    {"avx512vbmi", x86_cpu_AVX512_VBMI, ISA_NO_LEVEL},
};

void cpu_features_list(string_list *features, enum isa_level level)
{
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (level ? known[i].level <= level : is_active(known[i].bit))
            ARRAY_PUSH(*features, known[i].name);
    }
}

bool cpu_features_reach(enum isa_level level)
{
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (known[i].level <= level && !is_active(known[i].bit)) {
            message_error("this machine cannot run %s code, for it lacks %s; try --isa=%s",
                          isa_level_names[level], known[i].name,
                          isa_level_names[known[i].level - 1]);
            return false;
        }
    }
    return true;
}
