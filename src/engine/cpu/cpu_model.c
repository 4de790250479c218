#include "engine/cpu/cpu_model.h"

#include <cpuid.h>
#include <stdio.h>
#include <string.h>

#include "util/array.h"

#define EXTENDED UINT32_C(0x80000000)

enum { LAST_LEAF = 0xd, LAST_EXTENDED_LEAF = 8, LINE_BYTES = 64 };

// Bits that <cpuid.h> has no name for.
enum {
    FPU = 1 << 0,
    TSC = 1 << 4,
    CLFLUSH = 1 << 19,
    SYSCALL = 1 << 11,
    NO_EXECUTE = 1 << 20,
    LONG_MODE = 1 << 29,
};

// What each level adds to the one before. The signatures are those of Core 2, Nehalem, Haswell and
// Skylake-SP.
static const struct cpu_generation {
    uint32_t signature, leaf_1_ecx, leaf_7_ebx, extended_ecx, components;
} generations[] = {
    [ISA_V1] = {0x006f6, .components = 0x3},
    [ISA_V2] = {0x106a5,
                bit_SSE3 | bit_SSSE3 | bit_CMPXCHG16B | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT,
                .extended_ecx = bit_LAHF_LM},
    [ISA_V3] = {0x306c3, bit_FMA | bit_MOVBE | bit_XSAVE | bit_OSXSAVE | bit_AVX | bit_F16C,
                bit_BMI | bit_AVX2 | bit_BMI2, bit_LZCNT, 0x4},
    [ISA_V4] = {0x50654,
                .leaf_7_ebx = bit_AVX512F | bit_AVX512DQ | bit_AVX512CD | bit_AVX512BW |
                              (uint32_t)bit_AVX512VL,
                .components = 0xe0},
};

static struct cpu_generation features_of(enum isa_level level)
{
    struct cpu_generation all = generations[level];

    while (--level) {
        all.leaf_1_ecx |= generations[level].leaf_1_ecx;
        all.leaf_7_ebx |= generations[level].leaf_7_ebx;
        all.extended_ecx |= generations[level].extended_ecx;
        all.components |= generations[level].components;
    }
    return all;
}

uint32_t cpu_model_components(enum isa_level level)
{
    return features_of(level).components;
}

static struct cpuid_answer describe_cache(uint32_t index)
{
    enum { DATA = 1, CODE, UNIFIED, SELF_INITIALISING = 1 << 8 };
    static const struct {
        uint32_t type, level, kibibytes, ways;
    } caches[] = {{DATA, 1, 32, 8}, {CODE, 1, 32, 8}, {UNIFIED, 2, 256, 8}, {UNIFIED, 3, 8192, 16}};

    if (index >= COUNT_OF(caches))
        return (struct cpuid_answer){0};
    return (struct cpuid_answer){
        .eax = caches[index].type | caches[index].level << 5 | SELF_INITIALISING,
        .ebx = (caches[index].ways - 1) << 22 | (LINE_BYTES - 1),
        .ecx = caches[index].kibibytes * 1024 / LINE_BYTES / caches[index].ways - 1,
    };
}

// Each CPU is a package of one core with one thread.
static struct cpuid_answer describe_topology(uint32_t level)
{
    if (level > 1)
        return (struct cpuid_answer){.ecx = level & UINT8_MAX};
    return (struct cpuid_answer){.ebx = 1, .ecx = (level + 1) << 8 | level};
}

// The area always has room for AVX-512. glibc's `xsave` asks for that whatever the CPU has, and a
// process that has been let go no longer has its masks cut.
static struct cpuid_answer describe_component(uint32_t components, uint32_t index)
{
    enum { AREA_BYTES = 2688, AVX = 1 << 2 };
    static const struct cpuid_answer sizes_and_offsets[] = {
        [2] = {.eax = 256, .ebx = 576},
        [5] = {.eax = 64, .ebx = 1088},
        [6] = {.eax = 512, .ebx = 1152},
        [7] = {.eax = 1024, .ebx = 1664},
    };

    if (!(components & AVX) || index >= COUNT_OF(sizes_and_offsets) || !(components >> index & 1))
        return (struct cpuid_answer){0};
    return index ? sizes_and_offsets[index]
                 : (struct cpuid_answer){components, AREA_BYTES, AREA_BYTES, 0};
}

static struct cpuid_answer part_of_name(enum isa_level level, uint32_t part)
{
    struct cpuid_answer parts[3] = {0};

    snprintf((char *)parts, sizeof parts, "xtrace %s", isa_level_names[level]);
    return parts[part];
}

struct cpuid_answer cpu_model_cpuid(enum isa_level level, uint32_t leaf, uint32_t subleaf)
{
    struct cpu_generation cpu = features_of(level);

    switch (leaf) {
    case 0:
        return (struct cpuid_answer){LAST_LEAF, signature_INTEL_ebx, signature_INTEL_ecx,
                                     signature_INTEL_edx};
    case 1:
        return (struct cpuid_answer){cpu.signature, 1 << 16 | LINE_BYTES / 8 << 8, cpu.leaf_1_ecx,
                                     FPU | TSC | bit_CMPXCHG8B | bit_CMOV | CLFLUSH | bit_MMX |
                                         bit_FXSAVE | bit_SSE | bit_SSE2};
    case 2: // one descriptor, which says to ask leaf 4
        return (struct cpuid_answer){.eax = 0xff01};
    case 4:
        return describe_cache(subleaf);
    case 7:
        return (struct cpuid_answer){.ebx = subleaf ? 0 : cpu.leaf_7_ebx};
    case 0xb:
        return describe_topology(subleaf);
    case 0xd:
        return describe_component(cpu.components, subleaf);
    case EXTENDED:
        return (struct cpuid_answer){.eax = EXTENDED + LAST_EXTENDED_LEAF};
    case EXTENDED + 1:
        return (struct cpuid_answer){.ecx = cpu.extended_ecx,
                                     .edx = SYSCALL | NO_EXECUTE | LONG_MODE};
    case EXTENDED + 2 ... EXTENDED + 4:
        return part_of_name(level, leaf - (EXTENDED + 2));
    case EXTENDED + 6: // the second-level cache again; 6 stands for 8 ways
        return (struct cpuid_answer){.ecx = 256 << 16 | 6 << 12 | LINE_BYTES};
    case EXTENDED + 8: // the bits of a linear and of a physical address
        return (struct cpuid_answer){.eax = 48 << 8 | 40};
    default:
        return (struct cpuid_answer){0};
    }
}
