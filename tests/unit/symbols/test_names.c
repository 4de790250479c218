#include "../unit.h"

#include <stdlib.h>

#include "symbols/source_path.h"
#include "symbols/symbol_names.h"
#include "util/array.h"

#define RUST_LEGACY "_ZN4core3ptr42drop_in_place$LT$alloc..string..String$GT$17h0123456789abcdefE"

static void demangles(void **state)
{
    static const char *const cases[][2] = {
        {"main", "main"},
        {"f", "f"}, // also the mangling of the type float
        {"main.main", "main.main"},
        {"f.constprop.0", "f.constprop.0"},
        {"_Znot", "_Znot"},
        {"_ZN5shape4areaEi", "shape::area(int)"},
        {"_ZNK5shape4nameEv.isra.0", "shape::name() const [clone .isra.0]"},
        {RUST_LEGACY, "core::ptr::drop_in_place<alloc::string::String>"},
        {RUST_LEGACY ".llvm.42",
         "core::ptr::drop_in_place<alloc::string::String> [clone .llvm.42]"},
        {"_RNvCs1234_7mycrate3foo", "mycrate::foo"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *name = name_demangle(cases[i][0]);

        assert_string_equal(name, cases[i][1]);
        free(name);
    }
}

static void matches_every_spelling(void **state)
{
    static const struct {
        const char *glob, *symbol;
        bool matches;
    } cases[] = {
        {"f", "f", true},
        {"f", "ff", false},
        {"f*", "ff", true},
        {"f", "f.constprop.0", true},
        {"f", "f.part.0.isra.0", true},
        {"f", "f.avx2", true},
        {"f.isra.0", "f.isra.0", true},
        {"f.isra.0", "f", false},
        {"main", "main.main", false},
        {"main.*", "main.main", true},
        {"_ZN5shape4areaEi", "_ZN5shape4areaEi", true},
        {"shape::area", "_ZN5shape4areaEi", true},
        {"shape::area(int)", "_ZN5shape4areaEi.isra.0", true},
        {"shape::area(int) [clone .isra.0]", "_ZN5shape4areaEi.isra.0", true},
        {"shape::area(long)", "_ZN5shape4areaEi", false},
        {"shape::*", "_ZN5shape4areaEi", true},
        {"area", "_ZN5shape4areaEi", false},
        {"area", "_Z4areai", true},
        {"name", "_Z4nameB5cxx11v", true},
        {"sum", "_Z3sumIiET_S0_", true},
        {"sum<int>", "_Z3sumIiET_S0_", true},
        {"sum<long>", "_Z3sumIiET_S0_", false},
        {"row::operator[]", "_ZN3rowixEi", true},
        {"row::operator<", "_ZN3rowIiEltEi", true},
        {"core::ptr::drop_in_place", RUST_LEGACY, true},
        {"mycrate::foo", "_RNvCs1234_7mycrate3foo", true},
        {"operator_table", "_Z14operator_tableIiEvv", true},
        {"r::generic", "_RINvCs1234_1r7genericyEB2_", true},
        {"r::generic", "_RINvCs1234_1r7genericFhEhEB2_.llvm.42", true}, // of fn(u8) -> u8
        {"r::generic::<u64>", "_RINvCs1234_1r7genericyEB2_", true},
        {"r::generic::<u8>", "_RINvCs1234_1r7genericyEB2_", false},
        {"r::Counter::bump", "_RNvMCs1234_1rNtB2_7Counter4bump", true},
        {"r::Counter::*", "_RNvMCs1234_1rNtB2_7Counter4bump", true},
        {"r::bump", "_RNvMCs1234_1rNtB2_7Counter4bump", false},
        {"r::W<T>::get", "_RNvMCs1234_1rINtB2_1WhE3get", true},
        {"r::W::get", "_RNvMCs1234_1rINtB2_1WhE3get", true},
        {"r::W<u16>::get", "_RNvMCs1234_1rINtB2_1WhE3get", false},
        {"<r::W<T> as r::Tr>::go", "_RNvXCs1234_1rINtB2_1WhENtB2_2Tr2go", true},
        {"r::Tr::go", "_RNvXCs1234_1rINtB2_1WhENtB2_2Tr2go", false},
        {"r::Tr::go", "_RNvYNtCs1234_1r1CNtB4_2Tr2go", true},
        {"r::main::{{closure}}", "_RNCNvCs1234_1r4main0", true},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (name_matches(cases[i].glob, cases[i].symbol) != cases[i].matches)
            fail_msg("%s against %s", cases[i].glob, cases[i].symbol);
    }
}

static void knows_cold_parts(void **state)
{
    (void)state;
    assert_true(name_is_cold("f.cold"));
    assert_true(name_is_cold("f.part.0.cold.3"));
    assert_false(name_is_cold("cold"));
    assert_false(name_is_cold("main.coldStart"));
    assert_false(name_is_cold("f.part.0"));
}

static void spells_each_source_file_one_way(void **state)
{
    static const char *const cases[][3] = {
        {"/no/build", "../src/./a.c", "/no/src/a.c"},
        {"/no/build", "/no/build/../src//a.c", "/no/src/a.c"},
        {"./malloc", "./malloc/malloc.c", "malloc/malloc.c"},
        {"./malloc", "../sysdeps/a.h", "sysdeps/a.h"},
        {"./one", "sub/a.h", "one/sub/a.h"},
        {".", "../../a/../b.c", "../../b.c"},
        {NULL, "a.c", "a.c"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *path = source_path(cases[i][0], cases[i][1]);

        assert_string_equal(path, cases[i][2]);
        free(path);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(demangles),
        cmocka_unit_test(matches_every_spelling),
        cmocka_unit_test(knows_cold_parts),
        cmocka_unit_test(spells_each_source_file_one_way),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
