"""The vector extensions for which programs are written, and whether this CPU can run them."""

import pytest
from harness import cpu_has

USUAL = "avx2" if cpu_has("avx2") else "sse"
needs_avx512 = pytest.mark.skipif(not cpu_has("avx512vl"), reason="needs AVX512F and AVX512VL")


def each_seed(seeds):
    """Gives a test `seed` and `extension`: all seeds with the usual one, a third with AVX-512."""
    usual = [pytest.param(seed, USUAL, id=str(seed)) for seed in seeds]
    wide = [
        pytest.param(seed, "avx512", id=f"avx512-{seed}", marks=needs_avx512)
        for seed in seeds[: (len(seeds) + 2) // 3]
    ]
    return pytest.mark.parametrize("seed, extension", usual + wide)
