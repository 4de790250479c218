// Checks the Capstone path against the Zydis path, on this machine's libraries and on generated
// encodings. Usage: differential [ENCODINGS]
#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "compare.h"
#include "decode/decode.h"
#include "sweep.h"
#include "util/array.h"

enum { DEFAULT_ENCODINGS = 2000000 };

// Capstone must do the work: a path that left everything to Zydis would show no difference.
enum { LEAST_PERCENT_COMPARED = 60 };

static bool report(const char *name, const struct totals *totals)
{
    bool enough =
        totals->compared && 100 * totals->compared >=
                                LEAST_PERCENT_COMPARED * (totals->compared + totals->needed_zydis);

    printf("%-16s %8lu compared %7lu needed Zydis %6lu excused %6lu different %8lu invalid%s\n",
           name, totals->compared, totals->needed_zydis, totals->excused, totals->different,
           totals->invalid, enough ? "" : ": too few were compared");
    return enough && !totals->different;
}

static void compare_code_sections(const char *path, struct totals *totals)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const Elf_Data *data = elf_rawdata(section, NULL);

        if (!data || !gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
            continue;
        for (size_t at = 0; at < data->d_size;)
            at += compare((const uint8_t *)data->d_buf + at, data->d_size - at, totals);
    }
    elf_end(elf);
    if (fd >= 0)
        close(fd);
}

// The dynamic loader finds the library, wherever the distribution keeps it.
static bool check_library(const char *name)
{
    struct totals totals = {0};
    struct link_map *loaded;
    void *library = dlopen(name, RTLD_LAZY);

    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &loaded) != 0) {
        printf("%-16s skipped: %s\n", name, dlerror());
        return true;
    }
    compare_code_sections(loaded->l_name, &totals);
    return report(name, &totals);
}

static bool check_sweep(unsigned long encodings)
{
    struct totals totals = {0};
    uint64_t seed = 1;
    uint8_t bytes[XTRACE_MAX_LENGTH];

    for (unsigned long i = 0; i < encodings; i++) {
        sweep_generate(&seed, bytes);
        compare(bytes, sizeof(bytes), &totals);
    }
    return report("generated", &totals);
}

int main(int argc, char **argv)
{
    static const char *const libraries[] = {
        "libc.so.6", "libm.so.6", "libmvec.so.1", "libstdc++.so.6", "libcrypto.so.3",
    };
    bool passed = true;

    elf_version(EV_CURRENT);
    decode_write_versions(stdout);
    putchar('\n');
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        passed &= check_library(libraries[i]);
    passed &= check_sweep(argc > 1 ? strtoul(argv[1], NULL, 10) : DEFAULT_ENCODINGS);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
