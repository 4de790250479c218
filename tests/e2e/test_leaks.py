"""--diff --all. Expected sites and counts follow from the programs' sources."""

import json
from pathlib import Path

import pytest
from harness import TESTDATA, build, xtrace

KEYS = "000102030405060708090a0b0c0d0e0f", "2b7e151628aed2a6abf7158809cf4f3c"
EXPONENTS = 0x5A3C96E2, 0xC3F00F17, 0x7E81B405


def record(folder, program, *secrets, rest=(), **options):
    files = [folder / f"{index}.xtr" for index in range(len(secrets))]
    for file, secret in zip(files, secrets):
        assert xtrace(f"--trace=xtr:{file}", program, secret, *rest, **options).returncode == 0
    return files


def diff(files, *options):
    result = xtrace("--diff", "--all", *files, "--format=json", *options)
    found = json.loads(result.stdout)
    assert result.returncode == bool(found["sites"]) == (not found["same"]), result.stderr
    return found


def sites(files, *options):
    """By the comment on its line: each site's function, kind and count."""
    found = {}
    for site in diff(files, *options)["sites"]:
        line = Path(site["file"]).read_text().splitlines()[site["line"] - 1]
        comment = line.partition("// ")[2]
        assert comment not in found
        found[comment] = site["function"], site["kind"], site["count"]
    return found


@pytest.fixture(scope="module")
def powers(tmp_path_factory):
    secrets = (f"{exponent:08x}" for exponent in EXPONENTS)
    return record(tmp_path_factory.mktemp("powers"), build("leaks/power.c"), *secrets)


def aes_lookups(key):
    """The indices into the S-box, of the state and of the key."""

    def double(x):
        return x << 1 ^ 0x11B * (x >> 7)

    def product(a, b):
        return b and a * (b & 1) ^ product(double(a), b >> 1)

    def substitute(x):
        inverse = next((y for y in range(256) if product(x, y) == 1), 0)
        spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4
        return (spread ^ spread >> 8 ^ 0x63) & 255

    key, constant, of_state, of_key = list(bytes.fromhex(key)), 1, [], []
    state = [0x11 * i ^ key[i] for i in range(16)]
    for _ in range(10):
        of_state += [state[i * 5 % 16] for i in range(16)]
        of_key += [key[i] for i in (13, 14, 15, 12)]
        key[0], constant = key[0] ^ constant, double(constant)
        for i in range(16):
            key[i] ^= substitute(of_key[i - 4]) if i < 4 else key[i - 4]
        rows = [substitute(x) for x in of_state[-16:]]
        for i in range(16):
            a, b, c, d = (rows[i & 12 | (i + n) & 3] for n in range(4))
            state[i] = double(a ^ b) ^ b ^ c ^ d ^ key[i]
    return of_state, of_key


def test_a_table_based_aes_leaks_at_its_lookups(tmp_path):
    program = build("leaks/aes.c")
    assert xtrace("-q", program, KEYS[0]).stdout == "69c4e0d86a7b0430d8cdb78070b4c55a"  # FIPS 197

    state, key = (sum(a != b for a, b in zip(*lookups)) for lookups in zip(*map(aes_lookups, KEYS)))
    assert sites(record(tmp_path, program, *KEYS), "--only-function=encrypt_block") == {
        "the state's lookup": ("substitute", "address", state),
        "the key's lookup": ("next_key", "address", key),
    }


def test_square_and_multiply_leaks_each_bit_that_differs(powers):
    a, b, c = EXPONENTS
    for files, bits in (powers[:2], a ^ b), (powers, a ^ b | a ^ c):
        (site,) = diff(files, "--only-function=square_and_multiply")["sites"]
        assert (site["kind"], site["count"], site["compared"]) == ("branch", bits.bit_count(), 32)


def test_a_window_that_ends_within_a_loop(powers):
    for limit in range(900, 990, 15):
        found = diff(powers[:2], "--only-function=square_and_multiply", f"--limit={limit}")
        first, *rest = found["sites"]
        top_bits = (EXPONENTS[0] ^ EXPONENTS[1]) >> 32 - first["compared"]
        assert first["compared"] > 5 and first["count"] - top_bits.bit_count() in (0, 1)
        assert [(site["kind"], site["count"]) for site in rest] in ([], [("branch", 1)])


def test_runs_that_take_the_same_arm_are_compared_in_it(powers):
    outer = {"the outer branch": ("nested", "branch", 1)}
    inner = {"the inner lookup": ("nested", "address", 1)}
    assert sites(powers[:2], "--only-function=nested") == outer
    assert sites(powers[1:], "--only-function=nested") == inner
    assert sites(powers, "--only-function=nested") == outer | inner


EVERYTHING = {
    "the exponent's bit": (
        "square_and_multiply",
        "branch",
        (EXPONENTS[0] ^ EXPONENTS[1]).bit_count(),
    ),
    "the outer branch": ("nested", "branch", 1),
    "the loop's end": ("assorted", "branch", 1),
    "the recursion's end": ("recurse", "branch", 1),
    "the indirect call": ("choose", "branch", 1),
    "the last lookup": ("assorted", "address", 1),
}


@pytest.mark.parametrize("filter", ["--only-function=use", "--only-module=power"])
def test_runs_meet_again_after_loops_recursion_and_longjmp(powers, filter):
    assert sites(powers[:2], filter) == EVERYTHING


def test_a_second_thread_and_the_other_engine(tmp_path):
    secrets = (f"{exponent:08x}" for exponent in EXPONENTS[:2])
    files = record(tmp_path, build("leaks/power.c"), *secrets, rest=["threaded"])
    assert sites(files, "--only-function=use") == EVERYTHING

    for engine in "step", "cache":
        xtrace(f"--trace=xtr:{tmp_path}/{engine}.xtr", build("traces/vectors.s"), engine=engine)
    assert diff([tmp_path / "step.xtr", tmp_path / "cache.xtr"])["same"]


def test_a_thread_that_only_one_run_has(tmp_path, powers):
    threaded = record(tmp_path, build("leaks/power.c"), "00000000", rest=["threaded"])
    found = diff([powers[0], *threaded], "--only-function=nested")
    assert [site["kind"] for site in found["sites"]] == ["branch"]
    assert found["instructions"] == 0 < found["unpaired"]


def test_libsodium_is_constant_time_where_memcmp_is_not(tmp_path):
    if not Path("/usr/include/sodium.h").exists():
        pytest.skip("libsodium-dev is not installed")
    secrets = "abcdefghijklmnopqrstuvwxyz012345", "abcdefghijklmnopqrstuvwxyzZZZZZZ", "~!" * 16
    files = record(tmp_path, build("leaks/sodium.c", "-lsodium"), *secrets)

    found = diff(files, "--only-function=careful")
    assert found["same"] and found["instructions"] > 100_000 and found["unpaired"] == 0
    leaks = diff(files, "--only-function=careless")["sites"]
    assert {Path(site["module"]).name for site in leaks} == {"libc.so.6"}


def test_text(powers):
    result = xtrace("--diff", "--all", *powers, "--only-function=nested", "--top=1")
    head, _, row, *_ = result.stdout.splitlines()
    lines = (TESTDATA / "leaks/power.c").read_text().splitlines()
    line = next(n for n, text in enumerate(lines, 1) if text.endswith("the outer branch"))
    assert (result.returncode, head) == (1, "2 sites differ between 3 recordings:")
    assert row.split()[:3] == ["1", "1", "branch"] and f"(power)  power.c:{line}  j" in row
    assert "address" not in result.stdout and "and 1 more" in result.stdout

    same = xtrace("--diff", "--all", powers[0], powers[0])
    assert (same.returncode, same.stdout[:47]) == (
        0,
        "The same branches and addresses in 2 recordings",
    )


def test_refusals(tmp_path, powers):
    (tmp_path / "cut.xtr").write_bytes(powers[0].read_bytes()[:-9])
    for arguments, words in [
        (["--all", "true"], "--all works only with --diff"),
        (["--diff", "--all", powers[0]], "two recordings or more"),
        (["--diff", "--all", *powers, "--only-opcode=mov"], "--only-opcode"),
        (["--diff", "--all", *powers, "--format=csv"], "text or json"),
        (["--diff", "--all", *powers, "--only-function=absent"], "absent"),
        (["--diff", "--all", *powers, __file__], "is not a recording"),
        (["--diff", "--all", *powers, tmp_path / "cut.xtr"], "truncated"),
    ]:
        result = xtrace(*arguments)
        assert (result.returncode, result.stdout) == (125, "") and words in result.stderr
