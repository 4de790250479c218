// One Jacobi sweep over a grid that is 19 points wide. Each of the 17 by 17 inner points takes
// three additions and a multiplication, and a row of them three vectors of eight lanes.
#include <immintrin.h>

enum { WIDTH = 19, LANES = 8 };

double from[WIDTH][WIDTH], to[WIDTH][WIDTH];

__attribute__((noinline, target("avx512f"))) void sweep(int width)
{
    for (int y = 1; y < width - 1; y++) {
        for (int x = 1; x < width - 1; x += LANES) {
            int left = width - 1 - x;
            __mmask8 active = left < LANES ? (1 << left) - 1 : 0xff;
            __m512d sum = _mm512_maskz_loadu_pd(active, &from[y - 1][x]);

            sum = _mm512_maskz_add_pd(active, sum, _mm512_maskz_loadu_pd(active, &from[y + 1][x]));
            sum = _mm512_maskz_add_pd(active, sum, _mm512_maskz_loadu_pd(active, &from[y][x - 1]));
            sum = _mm512_maskz_add_pd(active, sum, _mm512_maskz_loadu_pd(active, &from[y][x + 1]));
            sum = _mm512_maskz_mul_pd(active, sum, _mm512_set1_pd(0.25));
            _mm512_mask_storeu_pd(&to[y][x], active, sum);
        }
    }
}

int main(void)
{
    sweep(WIDTH);
    return 0;
}
