#include "symbols/table.h"

#include <string.h>

#include "symbols/image.h"
#include "util/sorted.h"

enum { VERSION_NOT_DEFAULT = 0x8000 };

static const char *version_name(Elf *elf, unsigned number)
{
    GElf_Shdr header;
    GElf_Verdef version;
    GElf_Verdaux name;
    Elf_Data *data = elf_getdata(image_next_section(elf, NULL, SHT_GNU_verdef, &header), NULL);

    for (size_t at = 0; data && at < data->d_size && gelf_getverdef(data, (int)at, &version);
         at += version.vd_next) {
        if (version.vd_ndx == number && gelf_getverdaux(data, (int)(at + version.vd_aux), &name))
            return elf_strptr(elf, header.sh_link, name.vda_name);
        if (version.vd_next == 0)
            break;
    }
    return NULL;
}

// False for a symbol that names no code.
static bool convert(struct symbol *symbol, Elf *elf, const GElf_Sym *entry, size_t strings)
{
    GElf_Shdr section;
    int type = GELF_ST_TYPE(entry->st_info);

    if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
        !gelf_getshdr(elf_getscn(elf, entry->st_shndx), &section) ||
        !(section.sh_flags & SHF_EXECINSTR))
        return false;

    *symbol = (struct symbol){
        .start = entry->st_value,
        .end =
            entry->st_size ? entry->st_value + entry->st_size : section.sh_addr + section.sh_size,
        .name = elf_strptr(elf, strings, entry->st_name),
        .kind = type == STT_FUNC     ? SYMBOL_FUNCTION
                : type == STT_NOTYPE ? SYMBOL_LABEL
                                     : SYMBOL_RESOLVER,
        .binding = GELF_ST_BIND(entry->st_info),
        .sized = entry->st_size != 0,
    };
    return symbol->name && *symbol->name && symbol->start < symbol->end &&
           symbol->start >= section.sh_addr;
}

// Only objects that can be written, since only those can be locks.
static void add_object(struct table *table, Elf *elf, const GElf_Sym *entry, size_t strings)
{
    GElf_Shdr section;
    struct symbol object = {
        .start = entry->st_value,
        .end = entry->st_value + entry->st_size,
        .name = elf_strptr(elf, strings, entry->st_name),
        .kind = SYMBOL_OBJECT,
        .binding = GELF_ST_BIND(entry->st_info),
        .sized = true,
    };

    if (gelf_getshdr(elf_getscn(elf, entry->st_shndx), &section) && section.sh_flags & SHF_WRITE &&
        object.name && *object.name && object.start < object.end)
        ARRAY_PUSH(table->objects, object);
}

static void add_section(struct table *table, Elf *elf, GElf_Word type, Elf_Data *versions)
{
    GElf_Shdr header;
    GElf_Sym entry;
    Elf_Data *data = elf_getdata(image_next_section(elf, NULL, type, &header), NULL);

    for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
        struct symbol symbol;
        GElf_Versym version;

        if (GELF_ST_TYPE(entry.st_info) == STT_OBJECT)
            add_object(table, elf, &entry, header.sh_link);
        // A symtab repeats the dynsym's versioned symbols as name@VERSION.
        if (!convert(&symbol, elf, &entry, header.sh_link) ||
            (symbol.binding != STB_LOCAL && strchr(symbol.name, '@')))
            continue;
        if (versions && gelf_getversym(versions, i, &version) && version & VERSION_NOT_DEFAULT)
            symbol.version = version_name(elf, version & ~VERSION_NOT_DEFAULT);
        ARRAY_PUSH(table->symbols, symbol);
    }
}

void table_add_symbols(struct table *table, Elf *elf)
{
    GElf_Shdr header;
    Elf_Scn *versions = image_next_section(elf, NULL, SHT_GNU_versym, &header);

    add_section(table, elf, SHT_SYMTAB, NULL);
    add_section(table, elf, SHT_DYNSYM, elf_getdata(versions, NULL));
}

// Lower is more public: puts before _IO_puts, free before cfree@GLIBC_2.2.5, _exit before _Exit.
static uint64_t obscurity(const struct symbol *symbol)
{
    return (uint64_t)symbol->kind << 56 | (uint64_t)(symbol->name[0] == '_') << 48 |
           (uint64_t)(symbol->version != NULL) << 44 |
           (uint64_t)(symbol->binding == STB_LOCAL) << 40 | strlen(symbol->name) << 1 |
           (symbol->binding == STB_WEAK);
}

static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;

    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (obscurity(a) != obscurity(b))
        return obscurity(a) < obscurity(b) ? -1 : 1;
    return strcmp(a->name, b->name);
}

const char *table_resolver_name(const struct table *table, uint64_t address)
{
    const struct symbol *best = NULL;

    ARRAY_FOR_EACH(symbol, table->symbols) {
        if (symbol->start == address && (!best || compare_symbols(symbol, best) < 0))
            best = symbol;
    }
    return best ? best->name : NULL;
}

// The symbols that have begun and may go on, innermost last, and how far ranges have been made.
struct sweep {
    ARRAY(struct symbol_range) open;
    uint64_t position;
};

// Makes the ranges up to `limit`. A function goes on after one that is nested in it has ended.
static void sweep_to(struct sweep *sweep, struct table *table, uint64_t limit)
{
    for (; sweep->open.count > 0; sweep->open.count--) {
        struct symbol_range range = sweep->open.items[sweep->open.count - 1];
        bool goes_on = range.end > limit;

        range.start = sweep->position;
        range.end = goes_on ? limit : range.end;
        if (range.start < range.end) {
            ARRAY_PUSH(table->ranges, range);
            sweep->position = range.end;
        }
        if (goes_on && range.symbol->sized)
            break;
    }
    sweep->position = limit;
}

void table_index(struct table *table)
{
    struct sweep sweep = {0};
    const struct symbol *previous = NULL;

    ARRAY_SORT(table->symbols, compare_symbols);
    ARRAY_SORT(table->objects, compare_symbols);
    ARRAY_FOR_EACH(symbol, table->symbols) {
        if (previous && previous->start == symbol->start)
            continue;
        previous = symbol;
        sweep_to(&sweep, table, symbol->start);
        // A mere label inside a function does not split it.
        if (symbol->sized || sweep.open.count == 0)
            ARRAY_PUSH(sweep.open, (struct symbol_range){symbol->start, symbol->end, symbol});
    }
    sweep_to(&sweep, table, UINT64_MAX);
    ARRAY_FINISH(sweep.open);
}

const struct symbol_range *table_range_before(const struct table *table, uint64_t address)
{
    return sorted_last_up_to(SORTED_BY(table->ranges, start), address);
}

const struct symbol *table_object_at(const struct table *table, uint64_t address)
{
    const struct symbol *object = sorted_last_up_to(SORTED_BY(table->objects, start), address);

    while (object && object > table->objects.items && object[-1].start == object->start)
        object--;
    return object && address < object->end ? object : NULL;
}
