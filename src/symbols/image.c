#include "symbols/image.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "target/mapped_file.h"
#include "target/modules.h"

static bool is_vdso(const struct xtrace_module *module)
{
    return strcmp(module->path, "[vdso]") == 0;
}

bool image_is_generated(const struct xtrace_module *module)
{
    static const char *const shared_memory[] = {"/memfd:", "/SYSV", "/dev/zero"};

    for (size_t i = 0; i < COUNT_OF(shared_memory); i++) {
        if (strncmp(module->path, shared_memory[i], strlen(shared_memory[i])) == 0)
            return !module_of(module)->file.way;
    }
    return module->inode == 0 && !is_vdso(module);
}

// Takes over the descriptor.
static const char *begin_file(struct image *image, int fd)
{
    *image = (struct image){elf_begin(fd, ELF_C_READ, NULL), fd};
    if (gelf_getclass(image->elf) == ELFCLASS64)
        return NULL;
    elf_end(image->elf);
    close(fd);
    image->elf = NULL;
    return "not a valid ELF file";
}

// Every 64-bit process has the same vDSO, so ours serves, unless the program was given another.
static const char *open_vdso(struct image *image, struct module *module)
{
    const Elf64_Ehdr *header = module->contents ? (const void *)module->contents
                                                : (const void *)getauxval(AT_SYSINFO_EHDR);

    *image = (struct image){.fd = -1};
    if (!header)
        return "xtrace has no vDSO to compare with";

    size_t size = header->e_shoff + header->e_shnum * header->e_shentsize;
    if (!module->contents) // libelf wants memory that it may write
        module->contents = xmemdup(header, size);
    image->elf = elf_memory(module->contents, size);
    return image->elf ? NULL : elf_errmsg(-1);
}

const char *image_open(struct image *image, const struct xtrace_module *module)
{
    const char *fault = NULL;

    elf_version(EV_CURRENT);
    if (is_vdso(module))
        return open_vdso(image, module_of(module));

    int fd = mapped_file_open(&module_of(module)->file, module->path, &fault);
    image->elf = NULL;
    return fd < 0 ? fault : begin_file(image, fd);
}

const char *image_open_path(struct image *image, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY); // it may be a FIFO

    image->elf = NULL;
    return fd < 0 ? strerror(errno) : begin_file(image, fd);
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

Elf_Scn *image_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    Elf_Scn *section = NULL;
    size_t names;

    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    while ((section = image_next_section(elf, section, SHT_PROGBITS, header))) {
        const char *own = elf_strptr(elf, names, header->sh_name);

        if (own && strcmp(own, name) == 0)
            break;
    }
    return section;
}

struct scanner image_bytes(Elf_Scn *section)
{
    GElf_Shdr header;

    if (gelf_getshdr(section, &header) && header.sh_flags & SHF_COMPRESSED)
        elf_compress(section, 0, 0);

    const Elf_Data *data = elf_getdata(section, NULL);
    bool exists = data && data->d_buf;
    const uint8_t *start = exists ? data->d_buf : (const void *)"";
    return (struct scanner){start, start + (exists ? data->d_size : 0)};
}
