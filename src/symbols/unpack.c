#include "symbols/unpack.h"

#include <lzma.h>
#include <zstd.h>

#include "symbols/image.h"
#include "util/array.h"

enum {
    COMPRESSED_WITH_ZSTD = 2, // ELFCOMPRESS_ZSTD
    MOST_MINI_DEBUG_BYTES = 1 << 30,
};

// Returns the size, or 0 if the data is damaged. The caller frees `bytes` either way.
static size_t unpack_xz(const Elf_Data *packed, uint8_t **bytes)
{
    lzma_stream stream = {.next_in = packed->d_buf, .avail_in = packed->d_size};
    lzma_ret result = lzma_stream_decoder(&stream, MOST_MINI_DEBUG_BYTES, 0);

    for (size_t room = 1 << 16; result == LZMA_OK && room <= MOST_MINI_DEBUG_BYTES; room *= 2) {
        *bytes = xreallocarray(*bytes, room, 1);
        stream.next_out = *bytes + stream.total_out;
        stream.avail_out = room - stream.total_out;
        result = lzma_code(&stream, LZMA_FINISH);
    }
    lzma_end(&stream);
    return result == LZMA_STREAM_END ? stream.total_out : 0;
}

Elf *unpack_mini_debug_info(Elf *elf, struct lack *lack)
{
    GElf_Shdr header;
    const Elf_Data *packed = elf_getdata(image_section(elf, ".gnu_debugdata", &header), NULL);
    uint8_t *bytes = NULL;

    if (!packed)
        return NULL;

    size_t size = unpack_xz(packed, &bytes);
    Elf *mini = size ? elf_memory((char *)bytes, size) : NULL;
    if (gelf_getclass(mini) == ELFCLASS64)
        return mini;
    elf_end(mini);
    free(bytes);
    *lack = (struct lack){.cause = "its .gnu_debugdata section is damaged"};
    return NULL;
}

// libdw asks for the one or the other kind of data, depending on its version.
static bool unpack_section(Elf_Scn *section, GElf_Shdr *header, size_t size)
{
    Elf_Data *raw = elf_rawdata(section, NULL), *data = elf_getdata(section, NULL);
    void *bytes = raw && data ? malloc(size) : NULL; // a damaged size need not be available

    if (!bytes || ZSTD_decompress(bytes, size, (char *)raw->d_buf + sizeof(Elf64_Chdr),
                                  raw->d_size - sizeof(Elf64_Chdr)) != size) {
        free(bytes);
        return false;
    }
    raw->d_buf = data->d_buf = bytes;
    raw->d_size = data->d_size = header->sh_size = size;
    raw->d_type = data->d_type = ELF_T_BYTE;
    header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    return gelf_update_shdr(section, header);
}

void unpack_zstd_sections(Elf *elf, struct lack *lack)
{
    static const char *const names[] = {".debug_info", ".debug_abbrev",   ".debug_line",
                                        ".debug_str",  ".debug_line_str", ".debug_str_offsets",
                                        ".debug_addr", ".debug_ranges",   ".debug_rnglists",
                                        ".debug_frame"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        GElf_Shdr header;
        GElf_Chdr packing;
        Elf_Scn *section = image_section(elf, names[i], &header);

        if (section && gelf_getchdr(section, &packing) && packing.ch_type == COMPRESSED_WITH_ZSTD &&
            !unpack_section(section, &header, packing.ch_size))
            *lack = (struct lack){.cause = "its compressed debug sections are damaged"};
    }
}
