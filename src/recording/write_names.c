#include "recording/write_names.h"

#include "recording/numbering.h"
#include "symbols/facts.h"

static_assert(SYMBOL_OBJECT == 5, "recordings hold these numbers, so new ones go at the end");

static void write_segments(struct chunk_writer *chunk_writer, const struct module_facts *facts)
{
    ARRAY_FOR_EACH(segment, facts->segments) {
        put_number(&chunk_writer->record, segment->p_offset);
        put_number(&chunk_writer->record, segment->p_filesz);
        put_number(&chunk_writer->record, segment->p_vaddr);
        put_number(&chunk_writer->record, segment->p_memsz);
        put_number(&chunk_writer->record, segment->p_flags);
        chunk_writer_define(chunk_writer, RECORD_SEGMENT);
    }
}

static void write_symbols(struct chunk_writer *chunk_writer, const symbol_list *symbols,
                          enum record_kind kind)
{
    struct buffer *record = &chunk_writer->record;
    uint64_t previous = 0;

    ARRAY_FOR_EACH(symbol, *symbols) {
        put_number(record, symbol->start - previous);
        put_number(record, symbol->end - symbol->start);
        put_number(record, symbol->kind);
        put_number(record, symbol->binding);
        put_number(record, symbol->sized);
        put_text(record, symbol->version ? symbol->version : "");
        put_text(record, symbol->name);
        chunk_writer_define(chunk_writer, kind);
        previous = symbol->start;
    }
}

static void write_function_starts(struct chunk_writer *chunk_writer,
                                  const struct function_starts *starts)
{
    uint64_t previous = 0;

    ARRAY_FOR_EACH(start, starts->addresses) {
        put_number(&chunk_writer->record, *start - previous);
        chunk_writer_define(chunk_writer, RECORD_FUNCTION_START);
        previous = *start;
    }
}

static void put_lack(struct buffer *record, const struct lack *lack)
{
    put_text(record, lack->cause ? lack->cause : "");
    put_number(record, lack->ordinary);
}

uint64_t write_module(struct name_writer *writer, struct chunk_writer *chunk_writer,
                      const struct xtrace_module *module)
{
    uint64_t number;

    if (!number_object(&writer->modules, module, &number))
        return number;

    const struct module_facts *facts = symbols_facts(module);
    write_segments(chunk_writer, facts);
    write_symbols(chunk_writer, &facts->table.symbols, RECORD_SYMBOL);
    write_symbols(chunk_writer, &facts->table.objects, RECORD_OBJECT);
    write_function_starts(chunk_writer, &facts->starts);
    put_text(&chunk_writer->record, module->path);
    put_number(&chunk_writer->record, module->device);
    put_number(&chunk_writer->record, module->inode);
    put_number(&chunk_writer->record, facts->generated);
    put_lack(&chunk_writer->record, &facts->no_names);
    put_lack(&chunk_writer->record, &facts->no_lines);
    chunk_writer_define(chunk_writer, RECORD_MODULE);
    return number;
}

static void write_line(struct name_writer *writer, struct chunk_writer *chunk_writer,
                       const struct xtrace_insn *insn, uint64_t distance)
{
    struct source_line where = symbols_line_quietly(insn->module, insn->offset + distance);
    uint64_t file;

    if (!where.file)
        return;
    if (number_object(&writer->files, where.file, &file)) {
        put_text(&chunk_writer->record, where.file);
        chunk_writer_define(chunk_writer, RECORD_SOURCE_FILE);
    }
    put_signed(&chunk_writer->record, distance);
    put_number(&chunk_writer->record, file);
    put_signed(&chunk_writer->record, (uint64_t)where.line - writer->line);
    chunk_writer_define(chunk_writer, RECORD_LINE);
    writer->line = where.line;
}

void write_lines(struct name_writer *writer, struct chunk_writer *chunk_writer,
                 const struct xtrace_insn *insn)
{
    write_line(writer, chunk_writer, insn, 0);
    // The callgrind format says where a jump leads, even if nothing there is recorded.
    if (insn->op->branch == XTRACE_BRANCH)
        write_line(writer, chunk_writer, insn, insn->op->length + insn->op->branch_displacement);
}

uint64_t write_scope(struct name_writer *writer, struct chunk_writer *chunk_writer,
                     const struct inline_scope *scope)
{
    uint64_t number = (uintptr_t)map_get(&writer->scopes, (uintptr_t)scope);

    if (!scope || number)
        return number;

    uint64_t outer = write_scope(writer, chunk_writer, scope->outer);
    uint64_t module = write_module(writer, chunk_writer, scope->module);
    put_number(&chunk_writer->record, module);
    put_number(&chunk_writer->record, outer);
    put_number(&chunk_writer->record, scope->entry);
    put_text(&chunk_writer->record, scope->symbol);
    chunk_writer_define(chunk_writer, RECORD_SCOPE);
    number_object(&writer->scopes, scope, &number);
    return number + 1;
}

void write_inlined(struct name_writer *writer, struct chunk_writer *chunk_writer,
                   const struct xtrace_insn *insn)
{
    uint64_t scope =
        write_scope(writer, chunk_writer, symbols_inline_scope_quietly(insn->module, insn->offset));
    const struct lack *lack = &symbols_facts(insn->module)->no_inlined;
    const char *cause = lack->cause ? lack->cause : "";

    if (scope) {
        put_number(&chunk_writer->record, writer->scopes.count - scope);
        chunk_writer_define(chunk_writer, RECORD_INLINED);
    }
    if (map_get(&writer->inlined_lacks, (uintptr_t)insn->module) != cause) {
        map_put(&writer->inlined_lacks, (uintptr_t)insn->module, (void *)cause);
        put_lack(&chunk_writer->record, lack);
        chunk_writer_define(chunk_writer, RECORD_INLINED_LACK);
    }
}

void name_writer_finish(struct name_writer *writer)
{
    map_finish(&writer->modules);
    map_finish(&writer->files);
    map_finish(&writer->scopes);
    map_finish(&writer->inlined_lacks);
}
