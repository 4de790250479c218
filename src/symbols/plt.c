#include "symbols/plt.h"

#include <string.h>

#include "symbols/image.h"
#include "util/map.h"

enum { STUB_ALIGNMENT = 8 };

static const char *target_name(const struct table *table, Elf *elf, const GElf_Rela *relocation,
                               size_t symbols)
{
    int type = GELF_R_TYPE(relocation->r_info);

    if (type == R_X86_64_IRELATIVE)
        return table_resolver_name(table, relocation->r_addend);
    if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT)
        return NULL;

    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Scn *section = elf_getscn(elf, symbols);
    if (!gelf_getshdr(section, &header) ||
        !gelf_getsym(elf_getdata(section, NULL), GELF_R_SYM(relocation->r_info), &symbol))
        return NULL;
    return elf_strptr(elf, header.sh_link, symbol.st_name);
}

// Fills `slots` with the name behind each address of the global offset table.
static void name_slots(struct map *slots, const struct table *table, Elf *elf)
{
    GElf_Shdr header;
    GElf_Rela relocation;

    for (Elf_Scn *section = NULL;
         (section = image_next_section(elf, section, SHT_RELA, &header));) {
        Elf_Data *data = header.sh_flags & SHF_ALLOC ? elf_getdata(section, NULL) : NULL;

        for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
            const char *name = target_name(table, elf, &relocation, header.sh_link);

            if (name && *name)
                map_put(slots, relocation.r_offset, (void *)name);
        }
    }
}

// The slot through which a stub jumps, from `[endbr64] [bnd] jmp [rip + slot]`; or 0.
static uint64_t slot_of_stub(const uint8_t *code, size_t size, uint64_t address)
{
    uint8_t stub[11] = {0};
    int32_t displacement;

    memcpy(stub, code, size < sizeof stub ? size : sizeof stub);
    size_t at = memcmp(stub, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    at += stub[at] == 0xf2;
    if (stub[at] != 0xff || stub[at + 1] != 0x25)
        return 0;
    memcpy(&displacement, stub + at + 2, sizeof displacement);
    return address + at + 6 + displacement;
}

// The code before the first stub, and a stub with an unknown target, go by the section's name.
static void add_stubs(struct table *table, const struct map *slots, const Elf_Data *code,
                      uint64_t start, const char *section_name)
{
    for (size_t at = 0; at < code->d_size; at += STUB_ALIGNMENT) {
        uint64_t slot = slot_of_stub((uint8_t *)code->d_buf + at, code->d_size - at, start + at);
        const char *target = slot ? map_get(slots, slot) : NULL;
        struct symbol stub = {
            .start = start + at,
            .end = start + code->d_size,
            .name = target ? target : section_name,
            .kind = target ? SYMBOL_STUB : SYMBOL_SECTION,
        };

        if (slot || at == 0)
            ARRAY_PUSH(table->symbols, stub);
    }
}

void plt_add_symbols(struct table *table, Elf *elf)
{
    struct map slots = {0};
    GElf_Shdr header;
    size_t section_names;

    if (elf_getshdrstrndx(elf, &section_names) != 0)
        return;
    name_slots(&slots, table, elf);

    Elf_Scn *section = NULL;
    while ((section = image_next_section(elf, section, SHT_PROGBITS, &header))) {
        const char *name = elf_strptr(elf, section_names, header.sh_name);

        if (!name || (strncmp(name, ".plt", 4) != 0 && strcmp(name, ".iplt") != 0))
            continue;

        const Elf_Data *code = elf_getdata(section, NULL);
        if (code && code->d_buf)
            add_stubs(table, &slots, code, header.sh_addr, name);
    }
    map_finish(&slots);
}
