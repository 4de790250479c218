#include "decode/isa_level.h"

#include "decode/full.h"

const char *const isa_level_names[ISA_NO_LEVEL + 1] = {
    [ISA_V1] = "x86-64",
    [ISA_V2] = "x86-64-v2",
    [ISA_V3] = "x86-64-v3",
    [ISA_V4] = "x86-64-v4",
};

// An older CPU takes these for `bsf` or for a `nop`, and compilers rely on that.
static bool is_harmless_when_unknown(const ZydisDecodedInstruction *insn)
{
    switch (insn->mnemonic) {
    case ZYDIS_MNEMONIC_TZCNT:
    case ZYDIS_MNEMONIC_ENDBR32:
    case ZYDIS_MNEMONIC_ENDBR64:
    case ZYDIS_MNEMONIC_RDSSPD:
    case ZYDIS_MNEMONIC_RDSSPQ:
    case ZYDIS_MNEMONIC_CLDEMOTE:
        return true;
    default:
        return insn->meta.isa_set == ZYDIS_ISA_SET_MPX ||
               insn->meta.isa_set == ZYDIS_ISA_SET_PREFETCH_NOP;
    }
}

enum isa_level isa_level_of(const struct decoded *decoded)
{
    if (is_harmless_when_unknown(&decoded->insn))
        return ISA_V1;

    switch (decoded->insn.meta.isa_set) {
    case ZYDIS_ISA_SET_I86:
    case ZYDIS_ISA_SET_I186:
    case ZYDIS_ISA_SET_I286REAL:
    case ZYDIS_ISA_SET_I286PROTECTED:
    case ZYDIS_ISA_SET_I386:
    case ZYDIS_ISA_SET_I486:
    case ZYDIS_ISA_SET_I486REAL:
    case ZYDIS_ISA_SET_PENTIUMREAL:
    case ZYDIS_ISA_SET_PENTIUMMMX:
    case ZYDIS_ISA_SET_PPRO:
    case ZYDIS_ISA_SET_LONGMODE:
    case ZYDIS_ISA_SET_X87:
    case ZYDIS_ISA_SET_FCMOV:
    case ZYDIS_ISA_SET_CMOV:
    case ZYDIS_ISA_SET_FAT_NOP:
    case ZYDIS_ISA_SET_FXSAVE:
    case ZYDIS_ISA_SET_FXSAVE64:
    case ZYDIS_ISA_SET_CLFSH:
    case ZYDIS_ISA_SET_PAUSE:
    case ZYDIS_ISA_SET_RDPMC:
    case ZYDIS_ISA_SET_SSE:
    case ZYDIS_ISA_SET_SSE2:
    case ZYDIS_ISA_SET_SSE2MMX:
    case ZYDIS_ISA_SET_SSEMXCSR:
    case ZYDIS_ISA_SET_SSE_PREFETCH:
        return ISA_V1;
    case ZYDIS_ISA_SET_CMPXCHG16B:
    case ZYDIS_ISA_SET_LAHF:
    case ZYDIS_ISA_SET_POPCNT:
    case ZYDIS_ISA_SET_SSE3:
    case ZYDIS_ISA_SET_SSE3X87:
    case ZYDIS_ISA_SET_SSSE3:
    case ZYDIS_ISA_SET_SSSE3MMX:
    case ZYDIS_ISA_SET_SSE4:
    case ZYDIS_ISA_SET_SSE42:
        return ISA_V2;
    case ZYDIS_ISA_SET_AVX:
    case ZYDIS_ISA_SET_AVX2:
    case ZYDIS_ISA_SET_AVX2GATHER:
    case ZYDIS_ISA_SET_BMI1:
    case ZYDIS_ISA_SET_BMI2:
    case ZYDIS_ISA_SET_F16C:
    case ZYDIS_ISA_SET_FMA:
    case ZYDIS_ISA_SET_LZCNT:
    case ZYDIS_ISA_SET_MOVBE:
    case ZYDIS_ISA_SET_XSAVE:
        return ISA_V3;
    case ZYDIS_ISA_SET_AVX512BW_128 ... ZYDIS_ISA_SET_AVX512DQ_SCALAR: // with CD between them
    case ZYDIS_ISA_SET_AVX512F_128 ... ZYDIS_ISA_SET_AVX512F_SCALAR:
        return ISA_V4;
    default:
        return ISA_NO_LEVEL;
    }
}

enum cpu_query cpu_query_of(const struct decoded *decoded)
{
    switch (decoded->insn.mnemonic) {
    case ZYDIS_MNEMONIC_CPUID:
        return QUERY_CPUID;
    case ZYDIS_MNEMONIC_XGETBV:
        return QUERY_XGETBV;
    case ZYDIS_MNEMONIC_XSAVE:
    case ZYDIS_MNEMONIC_XSAVE64:
    case ZYDIS_MNEMONIC_XSAVEC:
    case ZYDIS_MNEMONIC_XSAVEC64:
    case ZYDIS_MNEMONIC_XSAVEOPT:
    case ZYDIS_MNEMONIC_XSAVEOPT64:
    case ZYDIS_MNEMONIC_XRSTOR:
    case ZYDIS_MNEMONIC_XRSTOR64:
        return QUERY_XSAVE;
    case ZYDIS_MNEMONIC_RDTSC:
        return QUERY_RDTSC;
    case ZYDIS_MNEMONIC_RDTSCP:
        return QUERY_RDTSCP;
    case ZYDIS_MNEMONIC_RDPID:
        return QUERY_RDPID;
    case ZYDIS_MNEMONIC_RDRAND:
    case ZYDIS_MNEMONIC_RDSEED:
        return QUERY_RANDOM;
    case ZYDIS_MNEMONIC_PAUSE:
        return QUERY_PAUSE;
    default:
        return QUERY_NONE;
    }
}
