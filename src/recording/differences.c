#include "recording/differences.h"

#include <immintrin.h>
#include <stdbool.h>

#include "recording/number.h"
#include "util/hot.h"

enum { LANES = 8 };

uint8_t *differences_store_each(uint8_t *at, const uint64_t *differences, size_t count)
{
    for (size_t i = 0; i < count; i++)
        at = number_store(at, fold_sign(differences[i]));
    return at;
}

// Does in each lane what number_store does, and then closes the gaps between the lanes.
__attribute__((target("avx512f,avx512bw,avx512cd,avx512vbmi2,popcnt"))) static uint8_t *
store_by_lanes(uint8_t *at, const uint64_t *differences, size_t count)
{
    const __m512i one = _mm512_set1_epi64(1),
                  too_large = _mm512_set1_epi64((int64_t) - (UINT64_C(1) << 56));
    const __m512i places = _mm512_set1_epi64(0x0706050403020100);
    const __m512i first_bytes = _mm512_broadcast_i32x4(_mm_set_epi64x(0x0808080808080808, 0));

    for (; count >= LANES; count -= LANES, differences += LANES) {
        __m512i given = _mm512_loadu_si512(differences);
        __m512i numbers =
            _mm512_xor_si512(_mm512_slli_epi64(given, 1), _mm512_srai_epi64(given, 63));

        if (RARELY(_mm512_test_epi64_mask(numbers, too_large))) {
            at = differences_store_each(at, differences, LANES);
            continue;
        }

        __m512i top_bits = _mm512_sub_epi64(_mm512_set1_epi64(63),
                                            _mm512_lzcnt_epi64(_mm512_or_si512(numbers, one)));
        __m512i more = _mm512_srli_epi64(_mm512_mul_epu32(top_bits, _mm512_set1_epi64(37)), 8);
        __m512i marked =
            _mm512_sllv_epi64(_mm512_or_si512(_mm512_slli_epi64(numbers, 1), one), more);
        __mmask64 used = _mm512_cmple_epu8_mask(places, _mm512_shuffle_epi8(more, first_bytes));

        // Zen 4 compresses into a register many times faster than into memory.
        _mm512_storeu_si512(at, _mm512_maskz_compress_epi8(used, marked));
        at += __builtin_popcountll(used);
    }
    return differences_store_each(at, differences, count);
}

uint8_t *differences_store(uint8_t *at, const uint64_t *differences, size_t count)
{
    return __builtin_cpu_supports("avx512vbmi2") ? store_by_lanes(at, differences, count)
                                                 : differences_store_each(at, differences, count);
}
