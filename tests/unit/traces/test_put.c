#include "../unit.h"

#include <inttypes.h>
#include <stdio.h>

#include "traces/put.h"

static void check(uint64_t value)
{
    char put[128], printed[128];
    char *at = PUT_LITERAL(put_decimal(put, value), " ");

    at = PUT_LITERAL(put_hex(at, value), " ");
    at = PUT_LITERAL(put_padded_hex(at, value, 8), " ");
    *put_aligned_hex(at, value, 16) = '\0';
    snprintf(printed, sizeof printed, "%" PRIu64 " %" PRIx64 " %08" PRIx64 " %16" PRIx64, value,
             value, value, value);
    assert_string_equal(put, printed);
}

static void numbers_of_every_length_read_as_printfs(void **state)
{
    uint64_t power = 1, random = 1;

    (void)state;
    check(UINT64_MAX);
    for (int digits = 1; digits <= 20; digits++, power *= 10) {
        check(power - 1);
        check(power);
    }
    for (int i = 0; i < 6400; i++) {
        random = random * 6364136223846793005 + 1442695040888963407;
        check(random >> i % 64);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(numbers_of_every_length_read_as_printfs)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
