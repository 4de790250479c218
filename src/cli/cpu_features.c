#include "cli/cpu_features.h"

#include <sys/platform/x86.h>

// glibc asked the CPU at start-up; asking again is slow in a virtual machine.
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
        if (x86_cpu_active(known[i].bit))
            ARRAY_PUSH(*features, known[i].name);
    }
}
