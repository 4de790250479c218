#include "../unit.h"

#include <stdlib.h>

#include "util/map.h"

enum { KEYS = 500 };

static void agrees_with_a_plain_array(void **state)
{
    static char values[2];
    void *expected[KEYS] = {0};
    unsigned seed = 1;
    struct map map = {0};

    (void)state;
    for (int round = 0; round < 20000; round++) {
        uint64_t slot = rand_r(&seed) % KEYS, probed = rand_r(&seed) % KEYS;
        int choice = rand_r(&seed) % 3;

        expected[slot] = choice < 2 ? &values[choice] : NULL;
        if (expected[slot])
            map_put(&map, slot << 12, expected[slot]);
        else
            map_remove(&map, slot << 12);
        assert_ptr_equal(map_get(&map, probed << 12), expected[probed]);
    }

    size_t visited = 0, present = 0;
    MAP_FOR_EACH(entry, &map) {
        assert_ptr_equal(entry->value, expected[entry->key >> 12]);
        visited++;
    }
    for (int i = 0; i < KEYS; i++)
        present += expected[i] != NULL;
    assert_int_equal(visited, present);
    assert_int_equal(map.count, present);
    map_finish(&map);
}

static void keeps_values_of_one_hash_apart(void **state)
{
    static int values[3];
    struct map map = {0};

    (void)state;
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 3; i++) {
            uint64_t key = UINT64_MAX;
            int *value;

            MAP_FOR_EACH_CANDIDATE(value, &map, key) {
                if (value == &values[i])
                    break;
            }
            assert_ptr_equal(value, round ? &values[i] : NULL);
            map_put(&map, key, &values[i]);
        }
    }
    assert_int_equal(map.count, 3);
    map_finish(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_a_plain_array),
        cmocka_unit_test(keeps_values_of_one_hash_apart),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
