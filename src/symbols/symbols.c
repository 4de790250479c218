// A module's addresses, lines, inlined functions and frames.
#include "symbols/symbols.h"

#include "symbols/catalogue.h"
#include "symbols/image.h"

bool symbols_are_generated(const struct xtrace_module *module)
{
    const struct catalogue *catalogue = module_of(module)->catalogue;

    return catalogue ? catalogue->facts.generated : image_is_generated(module);
}

void symbols_read_ahead(const struct xtrace_module *module)
{
    catalogue_with_lines(module);
}

const struct table *symbols_table(const struct xtrace_module *module)
{
    return &catalogue_of(module)->facts.table;
}

const struct module_facts *symbols_facts(const struct xtrace_module *module)
{
    return &catalogue_with_lines(module)->facts;
}

uint64_t symbols_address(const struct xtrace_module *module, uint64_t offset)
{
    GElf_Phdr segment = catalogue_segment_at(catalogue_of(module), offset);

    return offset - segment.p_offset + segment.p_vaddr;
}

uint64_t symbols_offset(const struct xtrace_module *module, uint64_t address)
{
    ARRAY_FOR_EACH(segment, catalogue_of(module)->facts.segments) {
        if (address - segment->p_vaddr < segment->p_filesz)
            return address - segment->p_vaddr + segment->p_offset;
    }
    return address;
}

struct extent symbols_extent(const struct xtrace_module *module, uint64_t code_offset)
{
    const struct module_facts *facts = &catalogue_of(module)->facts;

    // Segments are in order of address. The page may hold the end of an earlier one too.
    ARRAY_FOR_EACH(segment, facts->segments) {
        const GElf_Phdr *last = &facts->segments.items[facts->segments.count - 1];

        if (segment->p_flags & PF_X && code_offset < segment->p_offset + segment->p_filesz)
            return (struct extent){facts->segments.items->p_vaddr, last->p_vaddr + last->p_memsz,
                                   code_offset - segment->p_offset + segment->p_vaddr};
    }
    return (struct extent){0};
}

struct source_line symbols_line_quietly(const struct xtrace_module *module, uint64_t offset)
{
    struct catalogue *catalogue = catalogue_with_lines(module);
    const struct source_line *adopted = map_get(&catalogue->adopted_lines, offset);

    if (!catalogue->elf)
        return adopted ? *adopted : (struct source_line){0};
    return lines_find(catalogue->lines, symbols_address(module, offset));
}

struct source_line symbols_line(const struct xtrace_module *module, uint64_t offset)
{
    struct source_line line = symbols_line_quietly(module, offset);

    if (!line.file) {
        struct catalogue *catalogue = catalogue_of(module);

        catalogue_note_once(catalogue, catalogue->facts.no_names.cause ? "names or lines" : "lines",
                            &catalogue->facts.no_lines);
    }
    return line;
}

const struct inline_scope *symbols_inline_scope_quietly(const struct xtrace_module *module,
                                                        uint64_t offset)
{
    struct catalogue *catalogue = catalogue_with_lines(module);

    if (!catalogue->elf)
        return map_get(&catalogue->adopted_scopes, offset);
    return inlines_find(&catalogue->inlines, symbols_address(module, offset));
}

const struct inline_scope *symbols_inline_scope(const struct xtrace_module *module, uint64_t offset)
{
    const struct inline_scope *scope = symbols_inline_scope_quietly(module, offset);
    struct catalogue *catalogue = catalogue_of(module);

    catalogue_note_once(catalogue,
                        catalogue->facts.no_names.cause ? "names or inlined functions"
                                                        : "inlined functions",
                        &catalogue->facts.no_inlined);
    return scope;
}

enum unwinding symbols_unwind(const struct xtrace_module *module, uint64_t offset,
                              struct frame_registers *registers, const struct memory *memory)
{
    struct catalogue *catalogue = catalogue_of(module);
    uint64_t address = symbols_address(module, offset);
    struct image image;

    if (!catalogue->has_read_frames && !image_open(&image, module)) {
        catalogue->eh_frame = dwarf_getcfi_elf(image.elf);
        catalogue->frames_elf = image_keep(&image);
    }
    catalogue->has_read_frames = true;

    enum unwinding result = frame_rules_apply(catalogue->eh_frame, address, registers, memory);
    if (result != UNWIND_FAILED || !catalogue->elf)
        return result;
    return frame_rules_apply(lines_frame_rules(catalogue_with_lines(module)->lines), address,
                             registers, memory);
}
