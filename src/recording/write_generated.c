#include "recording/write_generated.h"

#include "recording/numbering.h"
#include "symbols/generated/generated_names.h"

static void write_named(void *user, const struct xtrace_insn *insn,
                        const struct xtrace_process *process, const char *name)
{
    struct generated_writer *writer = user;
    struct buffer *record = &writer->chunk_writer->record;
    uint64_t instruction = code_writer_number(writer->code, insn), number;

    if (!instruction-- || !map_get(&writer->threads->paths, process->number) ||
        !map_add_key(&writer->named, (uint64_t)process->number << 32 | instruction))
        return;
    if (number_object(&writer->names, name, &number)) {
        put_text(record, name);
        chunk_writer_define(writer->chunk_writer, RECORD_GENERATED_NAME);
    }
    put_number(record, process->number);
    put_signed(record, instruction - writer->instruction);
    put_number(record, writer->names.count - 1 - number);
    chunk_writer_define(writer->chunk_writer, RECORD_NAMED);
    writer->instruction = instruction;
}

void write_generated_names(struct generated_writer *writer, const struct path *path,
                           const struct xtrace_process *process)
{
    for (size_t i = 0; i < path->instr_count; i++) {
        const struct xtrace_insn *insn = path->instrs[i].insn;

        if (!generated_names_concern(insn))
            continue;
        writer->modules = module_of(insn->module)->table;

        const char *name = generated_names_find(insn, process);
        if (name)
            write_named(writer, insn, process, name);
    }
}

void write_late_names(struct generated_writer *writer)
{
    if (writer->modules)
        generated_names_list(writer->modules, write_named, writer);
}

void generated_writer_finish(struct generated_writer *writer)
{
    map_finish(&writer->names);
    map_finish(&writer->named);
}
