#include "models/inline_models.h"

#include <cpuid.h>

// The very first 64-bit CPUs lack it, and translated code saves the flags with it.
static bool has_lahf(void)
{
    unsigned eax, ebx, ecx, edx;

    return __get_cpuid(0x80000001, &eax, &ebx, &ecx, &edx) && ecx & bit_LAHF_LM;
}

// The two lines of an access must be in different sets, and any vector must fit in two.
static bool shapes_suit(const struct cache_shape *shapes)
{
    uint32_t lines = 0;

    for (enum cache_level level = LEVEL_I1; level <= LEVEL_D1; level++) {
        if (shapes[level].ways > MOST_INLINE_WAYS || cache_shape_sets(shapes[level]) == 1)
            return false;
        lines += shapes[level].size / shapes[level].line;
    }
    return lines <= MOST_INLINE_LINES && shapes[LEVEL_D1].line >= MOST_CHECKED_BYTES;
}

// Translated code cannot take the predictors through the rounds
// of a string instruction.
bool models_can_run_inline(const struct model_settings *settings)
{
    if (settings->branches && settings->convention != CONVENTION_XTRACE)
        return false;
    return (!settings->caches || shapes_suit(settings->shapes)) && has_lahf();
}
