#include "decode/float_ops.h"

#include <string.h>

#include "decode/patterns.h"
#include "util/map.h"

struct arithmetic {
    const char *mnemonics; // without the v of a VEX or EVEX form
    uint8_t operations;    // per element
    uint8_t precision;     // unless the mnemonic's last letter gives it
    bool packed;           // even though the mnemonic does not end in ph, ps or pd
};

// Comparisons, conversions, rounding, moves and changes of sign are not arithmetic.
static const struct arithmetic table[] = {
    {"add[ps][hsd] sub[ps][hsd] mul[ps][hsd] div[ps][hsd] min[ps][hsd] max[ps][hsd] "
     "sqrt[ps][hsd] rcp*[ps][hsd] rsqrt*[ps][hsd] addsubp[sd] haddp[sd] hsubp[sd]",
     .operations = 1},
    // Complex numbers are pairs of elements.
    {"fmulcph fcmulcph", .operations = 3},
    {"fmulcsh fcmulcsh", .operations = 6},
    {"fmaddcph fcmaddcph", .operations = 4},
    {"fmaddcsh fcmaddcsh", .operations = 8},
    {"fmadd* fmsub* fnmadd* fnmsub* dpp[sd]", .operations = 2},
    {"4fmadd* 4fnmadd*", .operations = 8},
    {"dpbf16ps", .operations = 2, .precision = XTRACE_HALF},
    {"pfadd pfsub* pfmul pfmin pfmax pf*acc pfrcp pfrsqrt", 1, XTRACE_SINGLE, .packed = true},
    {"fadd* fiadd fsub* fisub* fmul* fimul fdiv* fidiv* fsqrt", 1, .precision = XTRACE_EXTENDED},
    {"*", .operations = 0},
};

static const struct arithmetic *find_arithmetic(struct map *known, const char *mnemonic)
{

    const struct arithmetic *row = map_get(known, (uintptr_t)mnemonic);

    if (!row) {
        for (row = table; !patterns_match(row->mnemonics, mnemonic + (*mnemonic == 'v'));)
            row++;
        map_put(known, (uintptr_t)mnemonic, (void *)row);
    }
    return row;
}

struct xtrace_flops flops_of(struct decoder *decoder, const char *mnemonic, xtrace_reg destination)
{
    static const uint8_t element_sizes[] = {
        [XTRACE_HALF] = 2, [XTRACE_SINGLE] = 4, [XTRACE_DOUBLE] = 8, [XTRACE_EXTENDED] = 10};
    const struct xtrace_register *result = xtrace_register(destination);

    if (!result || (result->kind != XTRACE_REGISTER_VECTOR && result->kind != XTRACE_REGISTER_X87))
        return (struct xtrace_flops){0};

    const struct arithmetic *row = find_arithmetic(&decoder->arithmetic, mnemonic);

    if (!row->operations)
        return (struct xtrace_flops){0};

    const char *suffix = mnemonic + strlen(mnemonic) - 2;
    struct xtrace_flops flops = {.precision = row->precision, .operations = row->operations};

    if (!flops.precision)
        flops.precision = suffix[1] == 'h'   ? XTRACE_HALF
                          : suffix[1] == 's' ? XTRACE_SINGLE
                                             : XTRACE_DOUBLE;
    if (row->packed || suffix[0] == 'p') {
        flops.width = 8 * result->size;
        flops.operations *= result->size / element_sizes[flops.precision];
    }
    return flops;
}
