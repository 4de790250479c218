#include "symbols/image.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/array.h"
#include "util/clock.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

static bool is_vdso(const struct xtrace_module *module)
{
    return strcmp(module->path, "[vdso]") == 0;
}

bool image_is_generated(const struct xtrace_module *module)
{
    static const char *const shared_memory[] = {"/memfd:", "/SYSV", "/dev/zero"};

    for (size_t i = 0; i < COUNT_OF(shared_memory); i++) {
        if (strncmp(module->path, shared_memory[i], strlen(shared_memory[i])) == 0)
            return true;
    }
    return module->inode == 0 && !is_vdso(module);
}

// Modules have their device and inode from /proc/PID/maps, which on overlayfs and btrfs differ
// from those of stat. So map the file, and see how our own maps list it.
static bool is_listed_as(int fd, const struct xtrace_module *module)
{
    void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
    if (page == MAP_FAILED)
        return false;

    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    size_t capacity = 0;
    bool same = false;
    while (maps && getline(&line, &capacity, maps) > 0) {
        uint64_t start, inode;
        unsigned major, minor;

        if (sscanf(line, "%" SCNx64 "-%*x %*s %*x %x:%x %" SCNu64, &start, &major, &minor,
                   &inode) == 4 &&
            start == (uintptr_t)page)
            same = makedev(major, minor) == module->device && inode == module->inode;
    }
    free(line);
    if (maps)
        fclose(maps);
    munmap(page, 1);
    return same;
}

static bool is_file_of(int fd, const struct xtrace_module *module)
{
    struct stat status;

    return fstat(fd, &status) == 0 && clock_change_time(&status) == module->change_time &&
           ((status.st_dev == module->device && status.st_ino == module->inode) ||
            is_listed_as(fd, module));
}

// The file must be that of `module`, unless that is NULL.
static const char *open_file(struct image *image, const char *path,
                             const struct xtrace_module *module)
{
    const char *fault = NULL;

    // The name may have become a FIFO's.
    *image = (struct image){.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)};
    if (image->fd < 0)
        return strerror(errno);

    if (module && !is_file_of(image->fd, module))
        fault = "the file was replaced";
    else if (gelf_getclass(image->elf = elf_begin(image->fd, ELF_C_READ, NULL)) != ELFCLASS64)
        fault = "not a valid ELF file";
    if (fault) {
        elf_end(image->elf);
        close(image->fd);
        image->elf = NULL;
    }
    return fault;
}

// Every 64-bit process has the same vDSO, so ours serves.
static const char *open_vdso(struct image *image)
{
    static char *copy; // libelf wants memory that it may write
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

    *image = (struct image){.fd = -1};
    if (!header)
        return "xtrace has no vDSO to compare with";

    size_t size = header->e_shoff + header->e_shnum * header->e_shentsize;
    if (!copy)
        copy = xmemdup(header, size);
    image->elf = elf_memory(copy, size);
    return image->elf ? NULL : elf_errmsg(-1);
}

const char *image_open(struct image *image, const struct xtrace_module *module)
{
    elf_version(EV_CURRENT);
    return is_vdso(module) ? open_vdso(image) : open_file(image, module->path, module);
}

struct build_id {
    const void *bytes;
    ssize_t size;
};

// Frees `path`.
static bool open_if_built_as(struct image *debug, char *path, struct build_id wanted)
{
    struct build_id id;
    bool opened = !open_file(debug, path, NULL);

    free(path);
    if (!opened)
        return false;
    id.size = dwelf_elf_gnu_build_id(debug->elf, &id.bytes);
    if (id.size != wanted.size || memcmp(id.bytes, wanted.bytes, id.size) != 0)
        image_close(debug);
    return debug->elf != NULL;
}

static char *path_by_build_id(struct build_id id)
{
    char *hex = xcalloc(id.size + 1, 2);

    for (ssize_t i = 0; i < id.size; i++)
        sprintf(hex + 2 * i, "%02x", ((const uint8_t *)id.bytes)[i]);

    char *path = xasprintf(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", hex, hex + 2);
    free(hex);
    return path;
}

bool image_open_debug(struct image *debug, const struct image *image, const char *path)
{
    // What goes before and after the module's directory, in the places where GDB looks.
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_DIRECTORY, ""}};
    struct build_id id;
    GElf_Word checksum;

    debug->elf = NULL;
    id.size = dwelf_elf_gnu_build_id(image->elf, &id.bytes);
    if (id.size <= 0)
        return false;
    if (open_if_built_as(debug, path_by_build_id(id), id))
        return true;

    const char *link = dwelf_elf_gnu_debuglink(image->elf, &checksum);
    int directory_length = basename(path) - path;
    for (size_t i = 0; link && i < COUNT_OF(places); i++) {
        char *candidate =
            xasprintf("%s%.*s%s%s", places[i][0], directory_length, path, places[i][1], link);

        if (open_if_built_as(debug, candidate, id))
            return true;
    }
    return false;
}

Elf *image_keep(struct image *image)
{
    Elf *elf = image->elf;

    if (elf && image->fd >= 0) {
        elf_cntl(elf, ELF_C_FDDONE);
        close(image->fd);
    }
    image->elf = NULL;
    return elf;
}

void image_close(struct image *image)
{
    elf_end(image_keep(image));
}

Elf_Scn *image_next_section(Elf *elf, Elf_Scn *section, GElf_Word type, GElf_Shdr *header)
{
    while ((section = elf_nextscn(elf, section))) {
        if (gelf_getshdr(section, header) && header->sh_type == type)
            break;
    }
    return section;
}
