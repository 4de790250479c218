#include "recording/read_generated.h"

#include "recording/definitions.h"
#include "symbols/generated/generated_names.h"

void read_generated_name(struct generated_reader *reader, struct cursor *record, struct pool *pool)
{
    const char *name = take_text(record, pool);

    if (MAY_DEFINE(record, reader->names))
        ARRAY_PUSH(reader->names, name);
}

void read_named(struct generated_reader *reader, struct cursor *record,
                const struct code_reader *code, const struct thread_reader *threads)
{
    const struct xtrace_process *process = map_get(&threads->processes, take_number(record));

    reader->instruction += take_signed(record);

    uint64_t number = reader->names.count - 1 - take_number(record);
    const struct xtrace_insn *insn = DEFINED(record, code->instructions, reader->instruction);
    const char *name = DEFINED(record, reader->names, number);
    if (cursor_require(record, process) && process && insn)
        generated_names_adopt(insn, process, name);
}

void generated_reader_finish(struct generated_reader *reader)
{
    ARRAY_FINISH(reader->names);
}
