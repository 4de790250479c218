#include "../unit.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "scratch.h"
#include "symbols/program.h"
#include "util/alloc.h"
#include "util/message.h"

// `words` must be in the message; NULL asks for silence.
static void expect(const char *path, int status, const char *words)
{
    const char *log = scratch_file("", 0, 0600);
    int saved = dup(STDERR_FILENO), fd = open(log, O_WRONLY);
    size_t size;

    dup2(fd, STDERR_FILENO);
    int result = program_check(path);
    dup2(saved, STDERR_FILENO);
    close(saved);
    close(fd);

    char *message = read_whole(log, &size);
    if (words ? !strstr(message, words) || !strstr(message, path) : size != 0)
        fail_msg("%s gave: %s", path, message);
    assert_int_equal(result, status);
    free(message);
}

static const char *script(const char *text)
{
    return scratch_file(text, strlen(text), 0700);
}

struct tiny_program {
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    char loader[32];
};

static struct tiny_program program_with_loader(const char *loader)
{
    struct tiny_program program = {
        .header = {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_type = ET_EXEC,
                   .e_machine = EM_X86_64,
                   .e_version = EV_CURRENT,
                   .e_phoff = offsetof(struct tiny_program, segment),
                   .e_phentsize = sizeof(Elf64_Phdr),
                   .e_phnum = 1},
        .segment = {.p_type = PT_INTERP,
                    .p_offset = offsetof(struct tiny_program, loader),
                    .p_filesz = strlen(loader) + 1},
    };

    snprintf(program.loader, sizeof program.loader, "%s", loader);
    return program;
}

static void expect_refusal(struct tiny_program program, const char *words)
{
    expect(scratch_file(&program, sizeof program, 0700), EXIT_CANNOT_RUN, words);
}

static void passes_what_the_kernel_may_run(void **state)
{
    struct tiny_program program = program_with_loader("/proc/self/exe");

    (void)state;
    expect("/proc/self/exe", 0, NULL);
    expect(scratch_file(&program, sizeof program, 0700), 0, NULL);
    expect(scratch_file(&program, sizeof program, 0100), 0, NULL);
    expect(script("#!/bin/sh"), 0, NULL);
    expect(script("#! \t/bin/sh -e\n"), 0, NULL);
    expect(script("echo no first line\n"), 0, NULL);
    expect(script(""), 0, NULL);
}

static void refuses_what_is_no_program(void **state)
{
    (void)state;
    expect("/no/such/program", EXIT_NOT_FOUND, "No such file");
    expect("/tmp", EXIT_CANNOT_RUN, "directory");
    expect("/dev/null", EXIT_CANNOT_RUN, "not a regular file");
    expect(scratch_file("#!/bin/sh\n", 10, 0600), EXIT_CANNOT_RUN, "not executable");
}

static void refuses_other_kinds_of_elf(void **state)
{
    struct tiny_program good = program_with_loader("/bin/sh"), bad;
    Elf32_Ehdr narrow = {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
                         .e_type = ET_EXEC,
                         .e_machine = EM_386,
                         .e_version = EV_CURRENT};

    (void)state;
    expect(scratch_file(&narrow, sizeof narrow, 0700), EXIT_CANNOT_RUN, "32-bit x86");
    expect(scratch_file(&good, sizeof good.header + 8, 0700), EXIT_CANNOT_RUN, "truncated");
    expect(scratch_file(&good, 20, 0700), EXIT_CANNOT_RUN, "truncated");
    bad = good;
    bad.header.e_machine = EM_AARCH64;
    expect_refusal(bad, "64-bit Arm");
    bad = good;
    bad.header.e_type = ET_REL;
    expect_refusal(bad, "not a program");
}

static void names_a_bad_interpreter(void **state)
{
    char *nested = xasprintf("#!%s\n", script("#!/no/such/shell\n"));

    (void)state;
    expect_refusal(program_with_loader("/no/such/ld.so"), "interpreter /no/such/ld.so: No such");
    expect(script("#!/no/such/shell -x\n"), EXIT_CANNOT_RUN, "interpreter /no/such/shell: No such");
    expect(script(nested), EXIT_CANNOT_RUN, "/no/such/shell");
    expect(script("#!/bin/sh\r\ntrue\r\n"), EXIT_CANNOT_RUN, "carriage return");
    free(nested);
}

static void stops_at_a_script_that_interprets_itself(void **state)
{
    const char *path = script("");
    FILE *file = fopen(path, "w");

    (void)state;
    fprintf(file, "#!%s\n", path);
    fclose(file);
    expect(path, EXIT_CANNOT_RUN, "too many levels");
}

static void warns_that_setuid_has_no_effect(void **state)
{
    const char *passwd = "/usr/bin/passwd"; // setuid root

    (void)state;
    if (access(passwd, X_OK) != 0)
        skip();
    expect(passwd, 0, geteuid() == 0 ? NULL : "setuid");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes_what_the_kernel_may_run),
        cmocka_unit_test(refuses_what_is_no_program),
        cmocka_unit_test(refuses_other_kinds_of_elf),
        cmocka_unit_test(names_a_bad_interpreter),
        cmocka_unit_test(stops_at_a_script_that_interprets_itself),
        cmocka_unit_test(warns_that_setuid_has_no_effect),
    };

    return cmocka_run_group_tests(tests, scratch_setup, scratch_teardown);
}
