// After dlclose, a different library loaded at the same address runs its own code.
// The libraries are minimal ELF images built in memory.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define AT(field) offsetof(struct image, field)

static struct image {
    Elf64_Ehdr header;
    Elf64_Phdr segments[3];
    Elf64_Dyn dynamic[3];
    Elf64_Sym null_symbol;
    unsigned char code[6];
} image = {
    .header = {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
               .e_type = ET_DYN,
               .e_machine = EM_X86_64,
               .e_version = EV_CURRENT,
               .e_phoff = AT(segments),
               .e_phentsize = sizeof(Elf64_Phdr),
               .e_phnum = 3},
    .segments = {{PT_LOAD, PF_R | PF_X, 0, 0, 0, sizeof image, sizeof image, 4096},
                 {PT_DYNAMIC, PF_R, AT(dynamic), AT(dynamic), 0, 48, 48, 8},
                 {PT_GNU_STACK, PF_R | PF_W}},
    .dynamic = {{DT_STRTAB, {AT(null_symbol)}}, {DT_SYMTAB, {AT(null_symbol)}}},
    .code = {0xb8, 0, 0, 0, 0, 0xc3}, // mov $0, %eax; ret
};

int main(void)
{
    Elf64_Addr previous_base = 0;
    int reused = 0;

    for (int version = 1; version <= 4; version++) {
        int fd = memfd_create("library", 0);
        struct link_map *map;
        char path[32];

        image.code[1] = version;
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
        void *library = write(fd, &image, sizeof image) > 0 ? dlopen(path, RTLD_NOW) : NULL;
        if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0) {
            printf("library %d did not load: %s\n", version, dlerror());
            return 1;
        }
        int result = ((int (*)(void))(map->l_addr + AT(code)))();
        if (result != version) {
            printf("library %d ran the code of library %d\n", version, result);
            return 1;
        }
        reused |= map->l_addr == previous_base;
        previous_base = map->l_addr;
        dlclose(library);
    }
    puts(reused ? "ok" : "no library was loaded at the address of the one before");
    return !reused;
}
