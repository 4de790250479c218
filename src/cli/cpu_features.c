#include "cli/cpu_features.h"

#include <sys/platform/x86.h>

// glibc asked the CPU at start-up; asking again is slow in a virtual machine. Its own
// x86_cpu_active() shifts a signed 1 by up to 31 places, which is undefined.
static bool is_active(unsigned bit)
{
    return __x86_get_cpuid_feature_leaf(bit / 128)->active_array[bit / 32 % 4] >> bit % 32 & 1;
}

void cpu_features_list(string_list *features)
{
    static const struct {
        const char *name;
        unsigned bit;
    } known[] = {
        {"ssse3", x86_cpu_SSSE3},
        {"sse4_1", x86_cpu_SSE4_1},
        {"sse4_2", x86_cpu_SSE4_2},
        {"popcnt", x86_cpu_POPCNT},
        {"abm", x86_cpu_LZCNT},
        {"movbe", x86_cpu_MOVBE},
        {"bmi1", x86_cpu_BMI1},
        {"bmi2", x86_cpu_BMI2},
        {"adx", x86_cpu_ADX},
        {"erms", x86_cpu_ERMS},
        {"fsrm", x86_cpu_FSRM},
        {"rtm", x86_cpu_RTM},
        {"xsavec", x86_cpu_XSAVEC},
        {"aes", x86_cpu_AES},
        {"pclmulqdq", x86_cpu_PCLMULQDQ},
        {"sha_ni", x86_cpu_SHA},
        {"gfni", x86_cpu_GFNI},
        {"vaes", x86_cpu_VAES},
        {"avx", x86_cpu_AVX},
        {"f16c", x86_cpu_F16C},
        {"fma", x86_cpu_FMA},
        {"fma4", x86_cpu_FMA4},
        {"avx2", x86_cpu_AVX2},
        {"avx512f", x86_cpu_AVX512F},
        {"avx512bw", x86_cpu_AVX512BW},
        {"avx512dq", x86_cpu_AVX512DQ},
        {"avx512vl", x86_cpu_AVX512VL},
        {"avx512vbmi", x86_cpu_AVX512_VBMI},
    };

    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (is_active(known[i].bit))
            ARRAY_PUSH(*features, known[i].name);
    }
}
