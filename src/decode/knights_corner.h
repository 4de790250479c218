#pragma once

#include <stdbool.h>

#include <Zydis/Zydis.h>

// Knights Corner gave meanings to bytes that are invalid on every x86-64 processor.
static inline bool is_knights_corner(const ZydisDecodedInstruction *insn)
{
    ZydisISAExt extension = insn->meta.isa_ext;

    return extension == ZYDIS_ISA_EXT_KNC || extension == ZYDIS_ISA_EXT_KNCE ||
           extension == ZYDIS_ISA_EXT_KNCV;
}
