#include "recording/slice.h"

#include <string.h>

#include "recording/path_draft.h"

// The words keep their places, so that the formulas hold.
static void copy_instrs(struct path_draft *draft, const struct path *whole, struct portion portion)
{
    struct path *path = path_draft_begin(draft);

    path->words = whole->words;
    path->values = whole->values;
    path->value_count = whole->value_count;
    path->unfinished = whole->unfinished && portion.end_instr == whole->instr_count;
    path->instr_count = portion.end_instr - portion.first_instr;
    for (unsigned i = 0; i < path->instr_count; i++) {
        draft->instrs[i] = whole->instrs[portion.first_instr + i];
        draft->instrs[i].first_access -= whole->instrs[portion.first_instr].first_access;
    }
    for (unsigned i = 0; i < whole->access_count; i++) {
        struct path_access access = whole->accesses[i];

        access.instr -= portion.first_instr;
        if (access.instr < path->instr_count)
            draft->accesses[path->access_count++] = access;
    }
    for (unsigned i = 1; i < path->words; i++) {
        struct source source = whole->sources[i];
        size_t instr = source.instr < portion.end_instr ? source.instr : portion.end_instr - 1;

        source.instr = instr > portion.first_instr ? instr - portion.first_instr : 0;
        draft->sources[i] = source;
    }
}

// Leaves only some rounds of the draft's one instruction.
static void cut_rounds(struct path_draft *draft, uint64_t *record, struct portion portion)
{
    const struct path_instr *instr = draft->instrs;
    uint64_t *rounds = &record[instr->work];
    bool downward = record[instr->work + 1];

    if (portion.end_round < *rounds) {
        draft->path.unfinished = true;
        *rounds = portion.end_round;
    }
    *rounds -= portion.first_round;
    for (unsigned i = 0; i < draft->path.access_count; i++) {
        struct path_access *access = &draft->accesses[i];
        uint64_t skipped = portion.first_round * instr->insn->op->memory[access->operand].size;

        access->address.offset += downward ? -skipped : skipped;
    }
}

const struct path *slice(struct slicer *slicer, const uint64_t *record, struct portion portion)
{

    const struct path *whole = slicer->paths->items[*record];
    const struct path_instr *first = &whole->instrs[portion.first_instr];
    uint64_t key = *record << 16 | portion.first_instr << 8 | portion.end_instr;
    bool has_all_rounds = !first->insn->op->repeats ||
                          (!portion.first_round && portion.end_round >= record[first->work]);
    const struct path *path = has_all_rounds ? map_get(&slicer->slices, key) : NULL;

    memcpy(slicer->record, record, whole->words * sizeof *record);
    if (!path) {
        copy_instrs(&slicer->draft, whole, portion);
        if (!has_all_rounds)
            cut_rounds(&slicer->draft, slicer->record, portion);
        path = path_draft_adopt(&slicer->draft, slicer->paths);
        if (has_all_rounds)
            map_put(&slicer->slices, key, (void *)path);
    }
    slicer->record[0] = path->number;
    return path;
}

void slicer_finish(struct slicer *slicer)
{
    map_finish(&slicer->slices);
}
