#include "symbols/program.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/privileges.h"

enum {
    SCRIPT_LINE_LIMIT = 256, // both as in the kernel
    INTERPRETER_LIMIT = 6,
};

// Each function here returns what is wrong, in a string that the caller frees, or NULL.
static char *find_fault(const char *path, int depth);

static char *interpreter_fault(const char *path, int depth)
{
    if (depth == INTERPRETER_LIMIT)
        return xstrdup("too many levels of interpreters");

    size_t length = strlen(path);
    if (length && path[length - 1] == '\r' && access(path, F_OK) != 0)
        return xstrdup("its #! line ends in a carriage return; convert it with dos2unix");

    char *cause = find_fault(path, depth + 1);
    char *fault = cause ? xasprintf("its interpreter %s: %s", path, cause) : NULL;
    free(cause);
    return fault;
}

static char *script_fault(char *line, int depth)
{
    char *interpreter = line + strspn(line, " \t");

    interpreter[strcspn(interpreter, " \t\n")] = '\0';
    return *interpreter ? interpreter_fault(interpreter, depth) : NULL;
}

static const char *machine_name(unsigned machine)
{
    switch (machine) {
    case EM_386:
        return "x86";
    case EM_X86_64:
        return "x32";
    case EM_ARM:
    case EM_AARCH64:
        return "Arm";
    case EM_RISCV:
        return "RISC-V";
    case EM_PPC:
    case EM_PPC64:
        return "PowerPC";
    default:
        return "foreign";
    }
}

static char *loader_fault(Elf *elf, int fd, int depth)
{
    GElf_Phdr segment;

    if (!gelf_getphdr(elf, 0, &segment))
        return xstrdup("the ELF file is truncated or damaged");
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        char loader[PATH_MAX] = "";

        if (segment.p_type == PT_INTERP && segment.p_filesz < sizeof loader &&
            pread(fd, loader, segment.p_filesz, (off_t)segment.p_offset) > 0)
            return interpreter_fault(loader, depth);
    }
    return NULL;
}

static char *elf_fault(int fd, int depth)
{
    GElf_Ehdr header;
    char *fault;

    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    if (!elf) // libelf minds damage to the sections, which the kernel does not read
        return NULL;

    if (!gelf_getehdr(elf, &header))
        fault = xstrdup("the ELF file is truncated or damaged");
    else if (gelf_getclass(elf) != ELFCLASS64 || header.e_machine != EM_X86_64)
        fault =
            xasprintf("it is a %d-bit %s program, and xtrace traces only x86-64 ones",
                      gelf_getclass(elf) == ELFCLASS64 ? 64 : 32, machine_name(header.e_machine));
    else if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
        fault = xstrdup("it is an object or core file, not a program");
    else
        fault = loader_fault(elf, fd, depth);
    elf_end(elf);
    return fault;
}

static char *content_fault(const char *path, int depth)
{
    char start[SCRIPT_LINE_LIMIT + 1] = "";
    char *fault = NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return NULL;
    if (read(fd, start, SCRIPT_LINE_LIMIT) > 0) {
        if (memcmp(start, "#!", 2) == 0)
            fault = script_fault(start + 2, depth);
        else if (memcmp(start, ELFMAG, SELFMAG) == 0)
            fault = elf_fault(fd, depth);
    }
    close(fd);
    return fault;
}

static char *find_fault(const char *path, int depth)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return xasprintf("%m");
    if (!S_ISREG(status.st_mode))
        return xstrdup(S_ISDIR(status.st_mode) ? "it is a directory" : "it is not a regular file");
    if (faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) != 0)
        return xstrdup(status.st_mode & S_IXUSR ? "Permission denied"
                                                : "it is not executable; try chmod +x");
    return content_fault(path, depth);
}

int program_check(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0) {
        int exit_status = errno == ENOENT || errno == ENOTDIR ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;

        message_error("cannot run %s: %m", path);
        return exit_status;
    }

    char *fault = find_fault(path, 0);
    if (fault) {
        message_error("cannot run %s: %s", path, fault);
        free(fault);
        return EXIT_CANNOT_RUN;
    }
    if (privileges_are_lost(&status))
        message_warning("%s is setuid or setgid, and runs without those privileges when traced",
                        path);
    return 0;
}
