#include "decode/mnemonics.h"

#include "decode/patterns.h"

struct naming {
    const char *name;
    const char *mnemonics;
};

#define CONDITION(name, first, second)                                          \
    {"j" name, "j" first " j" second}, {"set" name, "set" first " set" second}, \
    {                                                                           \
        "cmov" name, "cmov" first " cmov" second                                \
    }

// clang-format off
static const struct naming synonyms[] = {
    CONDITION("z", "e", "z"),    CONDITION("nz", "ne", "nz"),
    CONDITION("b", "c", "nae"),  CONDITION("nb", "nc", "ae"),
    CONDITION("be", "na", "be"), CONDITION("nbe", "a", "nbe"),
    CONDITION("l", "nge", "l"),  CONDITION("nl", "ge", "nl"),
    CONDITION("le", "ng", "le"), CONDITION("nle", "g", "nle"),
    CONDITION("p", "pe", "p"),   CONDITION("np", "po", "np"),
    {"mov", "movabs"},
    {"shl", "sal"},
    {"xlat", "xlatb"},
    {"fwait", "wait"},
    {"fcomip", "fcompi"},
    {"fucomip", "fucompi"},
    {"vcvtpd2ps", "vcvtpd2psx"},
    {"vcvtpd2dq", "vcvtpd2dqx"},
    {"vcvttpd2dq", "vcvttpd2dqx"},
    {0},
};

static const struct naming sse_extensions[] = {
    {"sse3",      "addsubp? haddp? hsubp? lddqu movddup movs[hl]dup"},
    {"ssse3",     "pabs? palignr phadd* phsub* pmaddubsw pmulhrsw pshufb psign?"},
    {"sse4a",     "extrq insertq movnts[sd]"},
    {"aes",       "aes*"},
    {"sha",       "sha*"},
    {"pclmulqdq", "pclmulqdq"},
    {"gfni",      "gf2p8*"},
    {0},
};

static const struct naming first_sse_extensions[] = {
    {"sse2", "cvt*pd* cvt*sd* cvt*dq* paddq psubq pmuludq"},
    {"sse",  "*[ps]s cvt*"},
    {0},
};

static const struct naming avx_extensions[] = {
    {"avx512", "k*"},
    {"fma",    "vf*m*[123][123][123]*"},
    {"fma4",   "vfm* vfnm*"},
    {"f16c",   "vcvtph2ps vcvtps2ph"},
    {"aes",    "vaes*"},
    {"gfni",   "vgf2p8*"},
    {"avx",    "vptest vpermilp? vperm2f128"},
    {"avx2",   "vpbroadcast? vbroadcasti128 vpblendd vpmaskmov? vps[lr][la]v? v*i128"},
    {0},
};
// clang-format on

static const char *find_name(const struct naming *table, const char *mnemonic,
                             const char *otherwise)
{
    for (; table->name; table++)
        if (patterns_match(table->mnemonics, mnemonic))
            return table->name;
    return otherwise;
}

const char *mnemonic_canonical(const char *mnemonic)
{
    return find_name(synonyms, mnemonic, mnemonic);
}

static const char *vex_extension(const char *mnemonic, unsigned vector_size, bool has_memory)
{
    // AVX2 widened the integer instructions, and let a broadcast take a register.
    bool widened = vector_size == 32 && patterns_match("vp* vmpsadbw vmovntdqa", mnemonic);
    bool from_register = !has_memory && patterns_match("vbroadcasts?", mnemonic);

    if (vector_size == 32 && patterns_match("vaes* vpclmulqdq", mnemonic))
        return mnemonic[1] == 'a' ? "vaes" : "vpclmulqdq";
    return find_name(avx_extensions, mnemonic, widened || from_register ? "avx2" : "avx");
}

const char *mnemonic_vector_extension(const char *mnemonic, const struct encoding *encoding,
                                      bool only_mmx_registers, bool has_memory)
{
    if (encoding->scheme == SCHEME_EVEX)
        return "avx512";
    if (encoding->scheme == SCHEME_VEX)
        return vex_extension(mnemonic, encoding->vector_size, has_memory);
    if (encoding->map != MAP_0F)
        return find_name(sse_extensions, mnemonic, "sse4");
    return find_name(
        sse_extensions, mnemonic,
        find_name(first_sse_extensions, mnemonic, only_mmx_registers ? "mmx" : "sse2"));
}
