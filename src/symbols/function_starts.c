#include "symbols/function_starts.h"

#include <dwarf.h>
#include <string.h>

#include "util/sorted.h"

// The layout in which every linker writes the table for x86-64.
static const uint8_t usual_encodings[] = {
    1,                                  // version
    DW_EH_PE_pcrel | DW_EH_PE_sdata4,   // the address of .eh_frame
    DW_EH_PE_udata4,                    // the number of entries
    DW_EH_PE_datarel | DW_EH_PE_sdata4, // each entry: a function's start and its frame description
};

enum {
    HEADER_SIZE = 12,
    ENTRY_SIZE = 8,
};

void function_starts_read(struct function_starts *starts, Elf *elf, const GElf_Phdr *segment)
{
    Elf_Data *data = elf_getdata_rawchunk(elf, segment->p_offset, segment->p_filesz, ELF_T_BYTE);

    if (!data || data->d_size < HEADER_SIZE ||
        memcmp(data->d_buf, usual_encodings, sizeof usual_encodings) != 0)
        return;

    uint32_t count;
    memcpy(&count, (char *)data->d_buf + HEADER_SIZE - sizeof count, sizeof count);
    for (size_t at = HEADER_SIZE; count > 0 && at + ENTRY_SIZE <= data->d_size; count--) {
        int32_t distance;

        memcpy(&distance, (char *)data->d_buf + at, sizeof distance);
        ARRAY_PUSH(starts->addresses, segment->p_vaddr + distance);
        at += ENTRY_SIZE;
    }
}

uint64_t function_starts_before(const struct function_starts *starts, uint64_t address)
{
    const uint64_t *start = sorted_last_up_to(SORTED(starts->addresses), address);

    return start ? *start : 0;
}
