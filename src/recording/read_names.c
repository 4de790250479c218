#include "recording/read_names.h"

#include "recording/definitions.h"
#include "util/pool.h"

static void read_segment(struct name_reader *reader, struct cursor *record)
{
    GElf_Phdr segment = {.p_type = PT_LOAD};

    segment.p_offset = take_number(record);
    segment.p_filesz = take_number(record);
    segment.p_vaddr = take_number(record);
    segment.p_memsz = take_number(record);
    segment.p_flags = take_number(record);
    if (cursor_require(record, reader->next.segments.count < MOST_SEGMENTS))
        ARRAY_PUSH(reader->next.segments, segment);
}

static void read_symbol(struct name_reader *reader, symbol_list *symbols, struct cursor *record)
{
    size_t count = symbols->count;
    struct symbol symbol = {.start = count ? symbols->items[count - 1].start : 0};

    symbol.start += take_number(record);
    symbol.end = symbol.start + take_number(record);
    symbol.kind = take_below(record, SYMBOL_OBJECT + 1);
    symbol.binding = take_below(record, UINT8_MAX);
    symbol.sized = take_below(record, 2);
    symbol.version = take_text(record, &reader->inventory->pool);
    symbol.name = take_text(record, &reader->inventory->pool);
    if (!*symbol.version)
        symbol.version = NULL;
    if (MAY_DEFINE(record, *symbols))
        ARRAY_PUSH(*symbols, symbol);
}

static void read_function_start(struct name_reader *reader, struct cursor *record)
{
    struct function_starts *starts = &reader->next.starts;
    size_t count = starts->addresses.count;
    uint64_t start = (count ? starts->addresses.items[count - 1] : 0) + take_number(record);

    if (MAY_DEFINE(record, starts->addresses))
        ARRAY_PUSH(starts->addresses, start);
}

// A record may end before these fields.
static struct lack take_lack(struct name_reader *reader, struct cursor *record)
{
    if (record->at == record->end)
        return (struct lack){0};

    const char *cause = take_text(record, &reader->inventory->pool);
    return (struct lack){*cause ? cause : NULL, take_below(record, 2)};
}

static void read_module(struct name_reader *reader, struct cursor *record)
{
    struct xtrace_module fields = {.path = take_text(record, &reader->inventory->pool)};

    fields.device = take_number(record);
    fields.inode = take_number(record);
    reader->next.generated = take_below(record, 2);
    reader->next.no_names = take_lack(reader, record);
    reader->next.no_lines = take_lack(reader, record);
    if (!reader->next.generated) // until a record says otherwise
        reader->next.no_inlined =
            reader->next.no_lines.cause
                ? reader->next.no_lines
                : (struct lack){"the xtrace that made this recording did not keep them", true};
    if (!MAY_DEFINE(record, reader->modules))
        return;

    const struct xtrace_module *module = modules_add(&reader->inventory->modules, fields);
    symbols_adopt(module, &reader->next);
    reader->next = (struct module_facts){0};
    ARRAY_PUSH(reader->modules, module);
}

static void read_source_file(struct name_reader *reader, struct cursor *record)
{
    const char *file = take_text(record, &reader->inventory->pool);

    if (MAY_DEFINE(record, reader->files))
        ARRAY_PUSH(reader->files, file);
}

static void read_line(struct name_reader *reader, struct cursor *record,
                      const struct xtrace_insn *insn)
{
    uint64_t distance = take_signed(record), number = take_number(record);
    const char *file = DEFINED(record, reader->files, number);

    reader->line += take_signed(record);
    if (cursor_require(record, insn) && insn)
        symbols_adopt_line(insn->module, insn->offset + distance,
                           (struct source_line){file, reader->line});
}

static void read_scope(struct name_reader *reader, struct cursor *record)
{
    uint64_t module = take_number(record), outer = take_number(record);
    struct inline_scope scope = {outer ? DEFINED(record, reader->scopes, outer - 1) : NULL,
                                 .module = DEFINED(record, reader->modules, module)};
    unsigned depth = 0;

    scope.entry = take_number(record);
    scope.symbol = take_text(record, &reader->inventory->pool);
    for (const struct inline_scope *around = scope.outer; around; around = around->outer)
        depth++;
    cursor_require(record, depth < MOST_SCOPE_DEPTH);
    if (MAY_DEFINE(record, reader->scopes))
        ARRAY_PUSH(reader->scopes, symbols_adopt_scope(scope));
}

static void read_inlined(struct name_reader *reader, struct cursor *record,
                         const struct xtrace_insn *insn)
{
    uint64_t number = reader->scopes.count - 1 - take_number(record);
    const struct inline_scope *scope = DEFINED(record, reader->scopes, number);

    if (cursor_require(record, insn) && insn)
        symbols_adopt_inlined(scope, insn->offset);
}

static void read_inlined_lack(struct name_reader *reader, struct cursor *record,
                              const struct xtrace_insn *insn)
{
    struct lack lack = take_lack(reader, record);

    if (cursor_require(record, insn) && insn)
        symbols_adopt_inlined_lack(insn->module, lack);
}

bool read_name_record(struct name_reader *reader, uint64_t kind, struct cursor *record,
                      const struct xtrace_insn *last)
{
    if (kind == RECORD_SEGMENT)
        read_segment(reader, record);
    else if (kind == RECORD_SYMBOL)
        read_symbol(reader, &reader->next.table.symbols, record);
    else if (kind == RECORD_OBJECT)
        read_symbol(reader, &reader->next.table.objects, record);
    else if (kind == RECORD_FUNCTION_START)
        read_function_start(reader, record);
    else if (kind == RECORD_MODULE)
        read_module(reader, record);
    else if (kind == RECORD_SOURCE_FILE)
        read_source_file(reader, record);
    else if (kind == RECORD_LINE)
        read_line(reader, record, last);
    else if (kind == RECORD_SCOPE)
        read_scope(reader, record);
    else if (kind == RECORD_INLINED)
        read_inlined(reader, record, last);
    else if (kind == RECORD_INLINED_LACK)
        read_inlined_lack(reader, record, last);
    else
        return false;
    return true;
}

void name_reader_finish(struct name_reader *reader)
{
    module_facts_finish(&reader->next);
    ARRAY_FINISH(reader->modules);
    ARRAY_FINISH(reader->files);
    ARRAY_FINISH(reader->scopes);
}
