#include "decode/full.h"

// Knights Corner gave meanings to bytes that are invalid on every x86-64 processor.
static bool is_knights_corner(const ZydisDecodedInstruction *insn)
{
    ZydisISAExt extension = insn->meta.isa_ext;

    return extension == ZYDIS_ISA_EXT_KNC || extension == ZYDIS_ISA_EXT_KNCE ||
           extension == ZYDIS_ISA_EXT_KNCV;
}

bool decode_fully(const uint8_t *bytes, size_t size, struct decoded *decoded)
{
    ZydisDecoder decoder;

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    // Linux does not enable MPX, so its instructions run as the nops that they are encoded as.
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);
    if (!ZYAN_SUCCESS(
            ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded->insn, decoded->operands)))
        return false;
    return !is_knights_corner(&decoded->insn);
}
