// The dynamic loader is the witness: it says where the code of testdata/symbols/library.c lies.
#include "../unit.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "scratch.h"
#include "symbols/symbols.h"
#include "target/mapped_file.h"
#include "util/array.h"
#include "util/clock.h"

enum {
    LINK_ADDRESS = 0x200000 // of the library's first byte; see meson.build
};

static void *library;

// The module that a mapping of the file would be.
static const struct xtrace_module *module_at(const char *path)
{
    struct maps_line line = {.tid = getpid(), .path = must_have(realpath(path, NULL))};

    assert_true(mapped_file_identify(path, &line));

    const struct xtrace_module *module = modules_find(&test_inventory.modules, &line, NULL);
    free(line.path);
    return module;
}

// Linkers lay out a library's code as it is in the file.
static uint64_t offset_of(const void *code)
{
    Dl_info info;

    assert_true(dladdr(code, &info));
    return (const char *)code - (const char *)info.dli_fbase;
}

static const uint8_t *code_at(const char *place)
{
    void **variable = dlsym(library, place);

    assert_non_null(variable);
    return *variable;
}

#define PLACE(name) offset_of(code_at("place_" name))
#define EXPORTED(name) offset_of(dlsym(library, name))

static const char *name_at(const struct xtrace_module *module, uint64_t offset)
{
    return symbols_function_name(symbols_function(module, offset));
}

static void assert_nameless(const char *name, const char *file, uint64_t address)
{
    char expected[256];

    snprintf(expected, sizeof expected, "%s+0x%" PRIx64, basename(file), address);
    assert_string_equal(name, expected);
}

static void check_exported_names(const struct xtrace_module *module)
{
    const uint8_t *call = code_at("place_call");
    int32_t displacement;

    assert_string_equal(name_at(module, EXPORTED("probe")), "probe");
    assert_string_equal(name_at(module, EXPORTED("probe") + 4), "probe");
    assert_string_equal(name_at(module, EXPORTED("__inner_name")), "public_name");
    assert_string_equal(name_at(module, EXPORTED("versioned")), "versioned");
    assert_string_equal(name_at(module, PLACE("old_version")), "versioned@OLD");
    assert_string_equal(name_at(module, PLACE("resolver")), "chosen@resolver");
    memcpy(&displacement, call + 1, sizeof displacement);
    assert_string_equal(name_at(module, offset_of(call + 5 + displacement)), "getppid@plt");
}

static void check_names_and_lines(const struct xtrace_module *module)
{
    struct source_line line = symbols_line(module, EXPORTED("probe"));

    check_exported_names(module);
    assert_string_equal(name_at(module, PLACE("private")), "private_function");
    assert_string_equal(name_at(module, PLACE("method")), "shape::area(int)");
    assert_string_equal(name_at(module, PLACE("cold")), "work.cold");
    assert_int_equal(line.line, *(int *)dlsym(library, "line_of_probe"));
    assert_string_equal(basename(line.file), "library.c");
    assert_int_equal(access(line.file, R_OK), 0);
    assert_ptr_equal(symbols_line(module, PLACE("private")).file, line.file);
    assert_null(symbols_line(module, 0).file);
}

static void reads_the_symtab_and_dwarf(void **state)
{
    (void)state;
    check_names_and_lines(module_at("whole.so"));
}

static void follows_a_debug_link(void **state)
{
    (void)state;
    check_names_and_lines(module_at("linked.so"));
}

static void bounds_assembly_functions(void **state)
{
    const struct xtrace_module *module = module_at("whole.so");

    (void)state;
    assert_string_equal(name_at(module, PLACE("label")), "outer");
    assert_string_equal(name_at(module, PLACE("nested")), "nested");
    assert_ptr_equal(symbols_function(module, PLACE("after_nested")),
                     symbols_function(module, PLACE("label")));
    assert_string_equal(name_at(module, PLACE("unsized")), "unsized");
    assert_nameless(name_at(module, PLACE("gap") + 1), "whole.so", LINK_ADDRESS + PLACE("gap"));
}

static void tells_stripped_functions_apart(void **state)
{
    const struct xtrace_module *module = module_at("stripped.so");
    uint64_t method = PLACE("method");

    (void)state;
    check_exported_names(module);
    assert_int_equal(symbols_address(module, method), LINK_ADDRESS + method);
    assert_nameless(name_at(module, method + 4), "stripped.so", LINK_ADDRESS + method);
    assert_null(symbols_line(module, method).file);
}

static void expect_description(const struct xtrace_module *module, uint64_t offset,
                               const char *expected)
{
    char *text = symbols_describe(&(struct xtrace_insn){0x7f001c, NULL, module, offset, 0});

    assert_string_equal(text, expected);
    free(text);
}

static void describes_places(void **state)
{
    static struct module anonymous = TEST_MODULE(.path = "[anonymous]");
    static struct module memfd = TEST_MODULE("/memfd:code", 1, 99, 0);
    static struct module gone = TEST_MODULE("/no/such/file", 1, 99, 0);

    (void)state;
    expect_description(module_at("whole.so"), EXPORTED("probe") + 4, "probe+0x4 (whole.so)");
    expect_description(&anonymous.record, 0x7f001c, "[jit] 0x7f001c");
    expect_description(&gone.record, 0x123c, "file+0x123c");
    assert_string_equal(name_at(&memfd.record, 0x1c), "[jit]");
    assert_ptr_equal(symbols_function(&anonymous.record, 1),
                     symbols_function(&anonymous.record, 1 << 30));
}

struct entries {
    struct entry_point at[8];
    size_t count;
};

static void collect(void *user, struct entry_point entry)
{
    struct entries *entries = user;

    entries->at[entries->count++ % COUNT_OF(entries->at)] = entry;
}

static struct entries find(const struct xtrace_module *module, const char *glob, size_t count)
{
    struct entries entries = {0};

    symbols_find_entries(module, glob, collect, &entries);
    assert_int_equal(entries.count, count);
    return entries;
}

static void finds_entry_points(void **state)
{
    const struct xtrace_module *module = module_at("whole.so");

    (void)state;
    assert_int_equal(find(module, "work", 2).at[0].offset, PLACE("work"));
    assert_int_equal(find(module, "work*", 2).at[1].offset, PLACE("clone"));
    assert_int_equal(find(module, "__inner_name", 1).at[0].offset, EXPORTED("public_name"));
    assert_int_equal(find(module, "*_name", 1).at[0].offset, EXPORTED("public_name"));
    assert_int_equal(find(module, "shape::area", 1).at[0].offset, PLACE("method"));
    assert_int_equal(find(module, "versioned@OLD", 1).at[0].offset, PLACE("old_version"));
    assert_true(find(module, "chosen", 1).at[0].resolver);
    assert_false(find(module, "probe", 1).at[0].resolver);
    find(module, "versioned", 2);
    find(module, "getppid", 0);
    find(module, "line_of_probe", 0);
}

static void names_the_vdso(void **state)
{
    static struct module vdso = TEST_MODULE(.path = "[vdso]");
    void *handle = dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD);

    (void)state;
    if (!handle)
        skip();
    assert_string_equal(name_at(&vdso.record, offset_of(dlsym(handle, "__vdso_time"))), "time");
}

// Needs the C library's debug package.
static void finds_debug_files_by_build_id(void **state)
{
    void *abort_code = dlsym(dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD), "abort");
    Dl_info libc;

    (void)state;
    if (access("/usr/share/doc/libc6-dbg", F_OK) != 0)
        skip();
    assert_true(dladdr(abort_code, &libc));

    const struct xtrace_module *module = module_at(libc.dli_fname);
    assert_string_equal(name_at(module, offset_of(abort_code)), "abort");
    assert_string_equal(basename(symbols_line(module, offset_of(abort_code)).file), "abort.c");
    find(module, "_int_malloc", 1);
}

static const char *copy_of(const char *path)
{
    size_t size;
    char *content = read_whole(path, &size);
    const char *copy = scratch_file(content, size, 0600);

    free(content);
    return copy;
}

static void keeps_the_names_of_a_replaced_file(void **state)
{
    const char *path = copy_of("whole.so");
    const struct xtrace_module *module = module_at(path);

    (void)state;
    assert_int_equal(rename(copy_of("stripped.so"), path), 0);
    check_names_and_lines(module);
}

static void forgoes_the_names_of_a_file_that_was_written_over(void **state)
{
    const char *path = copy_of("whole.so");
    const struct xtrace_module *module = module_at(path);
    uint64_t probe = EXPORTED("probe");

    (void)state;
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[2]){{1, 0}, {1, 0}}, 0), 0);
    // A ctime may be as coarse as the kernel's tick.
    for (struct stat status = {0};
         stat(path, &status) == 0 && clock_change_time(&status) == module->change_time;)
        assert_int_equal(truncate(path, status.st_size + 1), 0);
    assert_nameless(name_at(module, probe), path, probe / 4096 * 4096);
    assert_null(symbols_line(module, probe).file);
    find(module, "*", 0);
}

static void survives_damage(void **state)
{
    unsigned seed = 1, named = 0, rounds = 300;
    uint64_t probe = EXPORTED("probe");

    (void)state;
    for (unsigned round = 0; round < rounds; round++) {
        size_t size;
        char *content = read_whole("whole.so", &size);
        struct entries entries = {0};

        for (unsigned i = 0; i < round; i++)
            content[rand_r(&seed) % size] = (char)rand_r(&seed);
        if (round % 10 == 9)
            size = 1 + rand_r(&seed) % size;

        const struct xtrace_module *module = module_at(scratch_file(content, size, 0600));
        named += strcmp(name_at(module, probe), "probe") == 0;
        for (uint64_t offset = 0x1000; offset < 0x1200; offset += 7) {
            assert_true(*name_at(module, offset));
            symbols_line(module, offset);
        }
        symbols_find_entries(module, "*", collect, &entries);
        free(content);
    }
    assert_in_range(named, 1, rounds - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_symtab_and_dwarf),
        cmocka_unit_test(follows_a_debug_link),
        cmocka_unit_test(bounds_assembly_functions),
        cmocka_unit_test(tells_stripped_functions_apart),
        cmocka_unit_test(describes_places),
        cmocka_unit_test(finds_entry_points),
        cmocka_unit_test(names_the_vdso),
        cmocka_unit_test(finds_debug_files_by_build_id),
        cmocka_unit_test(keeps_the_names_of_a_replaced_file),
        cmocka_unit_test(forgoes_the_names_of_a_file_that_was_written_over),
        cmocka_unit_test(survives_damage),
    };

    library = must_have(dlopen("./whole.so", RTLD_NOW));
    return cmocka_run_group_tests(tests, scratch_setup, scratch_teardown);
}
