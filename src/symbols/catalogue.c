#include "symbols/catalogue.h"

#include "symbols/debug_file.h"
#include "symbols/image.h"
#include "symbols/plt.h"
#include "symbols/unpack.h"

enum {
    UNREAD_STRETCH = 4096 // what stands in for a function in a file that cannot be read
};

static void read_segments(struct catalogue *catalogue, Elf *elf)
{
    GElf_Phdr segment;

    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD)
            ARRAY_PUSH(catalogue->facts.segments, segment);
        else if (segment.p_type == PT_GNU_EH_FRAME)
            function_starts_read(&catalogue->facts.starts, elf, &segment);
    }
}

void catalogue_note_once(struct catalogue *catalogue, const char *what, const struct lack *lack)
{
    struct module_table *modules = module_of(catalogue->module)->table;

    if (catalogue->noted || !lack->cause)
        return;
    catalogue->noted = true;
    if (!modules->notes)
        modules->notes = xcalloc(1, sizeof *modules->notes);
    lack_note(modules->notes, what, catalogue->module->path, lack);
}

void catalogue_note_fault(struct catalogue *catalogue)
{
    if (!catalogue->facts.no_names.ordinary)
        catalogue_note_once(catalogue, "names", &catalogue->facts.no_names);
}

static bool has_symtab(Elf *elf)
{
    GElf_Shdr header;

    return image_next_section(elf, NULL, SHT_SYMTAB, &header) != NULL;
}

// Reads the best that there is in place of a symtab. False if there is nothing.
static bool read_stand_in(struct catalogue *catalogue, Elf *elf, struct lack *lack)
{
    if (catalogue->go) {
        go_table_add_symbols(catalogue->go, &catalogue->facts.table);
        return true;
    }
    catalogue->mini_elf = unpack_mini_debug_info(elf, lack);
    if (catalogue->mini_elf)
        table_add_symbols(&catalogue->facts.table, catalogue->mini_elf);
    return catalogue->mini_elf != NULL;
}

static void read_file(struct catalogue *catalogue)
{
    struct module_facts *facts = &catalogue->facts;
    struct lack lack = LACK_STRIPPED;
    struct image image, debug;
    const char *fault = image_open(&image, catalogue->module);

    if (fault) {
        facts->no_names = facts->no_lines = facts->no_inlined = (struct lack){.cause = fault};
        return;
    }
    read_segments(catalogue, image.elf);
    catalogue->go = go_table_read(image.elf);
    table_add_symbols(&facts->table, image.elf);
    if (debug_file_open(&debug, &image, catalogue->module, &lack))
        table_add_symbols(&facts->table, debug.elf);
    if (!has_symtab(image.elf) && !has_symtab(debug.elf) &&
        !read_stand_in(catalogue, image.elf, &lack))
        facts->no_names = lack;
    plt_add_symbols(&facts->table, image.elf);
    table_index(&facts->table);
    catalogue->elf = image_keep(&image);
    catalogue->debug_elf = image_keep(&debug);
}

struct catalogue *catalogue_of(const struct xtrace_module *module)
{
    struct catalogue *catalogue = module_of(module)->catalogue;

    if (!catalogue) {
        catalogue = xcalloc(1, sizeof *catalogue);
        catalogue->module = module;
        catalogue->facts.generated = image_is_generated(module);
        if (!catalogue->facts.generated)
            read_file(catalogue);
        module_of(module)->catalogue = catalogue;
    }
    return catalogue;
}

struct catalogue *catalogue_with_lines(const struct xtrace_module *module)
{
    struct catalogue *catalogue = catalogue_of(module);

    if (catalogue->elf && !catalogue->lines) {
        struct lack lack = has_symtab(catalogue->elf) ? LACK_NO_DEBUG_INFO : LACK_STRIPPED;

        catalogue->lines = lines_read(module, catalogue->go, &lack);
        catalogue->facts.no_lines = lack;
        if (lack.cause || !lines_have_dwarf(catalogue->lines))
            catalogue->facts.no_inlined = lack.cause ? lack : LACK_NO_DEBUG_INFO;
        catalogue->inlines = (struct inlines){module, catalogue->lines, &catalogue->facts.table,
                                              .lack = &catalogue->facts.no_inlined};
    }
    return catalogue;
}

GElf_Phdr catalogue_segment_at(const struct catalogue *catalogue, uint64_t offset)
{
    ARRAY_FOR_EACH(segment, catalogue->facts.segments) {
        if (offset - segment->p_offset < segment->p_filesz)
            return *segment;
    }

    uint64_t start = catalogue->facts.generated ? 0 : offset - offset % UNREAD_STRETCH;
    return (GElf_Phdr){.p_offset = start, .p_vaddr = start};
}
