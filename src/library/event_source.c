#include "library/event_source.h"
#include "decode/masks.h"

#include <string.h>

// The events of a stretch of a path. The accesses of an instruction with rounds, lanes or a mask
// end one.
struct passage {
    const struct passage *next; // in the path, or NULL
    uint16_t words;             // of the path's records
    uint16_t work;              // the word with the rounds, the lanes or the mask; or 0
    bool repeats;               // it has rounds
    uint16_t fixed, count;      // the moulds from `fixed` on depend on the work
    struct mould moulds[];
};

static void add_mould(struct event_source *source, struct mould mould)
{
    mould.ip = mould.event.insn->address;
    mould.number = mould.event.insn->number;
    if (source->wants & XTRACE_WANTS(mould.event.kind))
        ARRAY_PUSH(source->draft, mould);
}

static void add_instruction(struct event_source *source, const struct path_instr *instr)
{
    const struct xtrace_insn *insn = instr->insn;
    struct mould mould = {.event = {insn, .kind = XTRACE_EVENT_INSTRUCTION, .taken = instr->taken}};

    if (instr->target)
        mould.address = (struct formula){.word = {instr->target}, .scale = {1}};
    else if (op_is_direct_branch(insn->op))
        mould.address.offset = insn->address + insn->op->length + insn->op->branch_displacement;
    add_mould(source, mould);
}

static void add_accesses(struct event_source *source, const struct path *path, unsigned index)
{
    const struct path_instr *instr = &path->instrs[index];

    for (unsigned i = instr->first_access;
         i < path->access_count && path->accesses[i].instr == index; i++) {
        const struct path_access *access = &path->accesses[i];
        const struct xtrace_memory_operand *memory = &instr->insn->op->memory[access->operand];
        const bool happens[] = {
            [XTRACE_EVENT_READ] = memory->read,
            [XTRACE_EVENT_WRITE] = memory->written,
            [XTRACE_EVENT_PREFETCH] = memory->prefetch,
        };

        for (unsigned kind = XTRACE_EVENT_READ; kind < COUNT_OF(happens); kind++) {
            struct xtrace_event event = {instr->insn, .size = memory->size, kind, access->operand};

            if (instr->mask)
                event.size = mask_access_size(instr->insn->op);
            if (happens[kind])
                add_mould(source, (struct mould){event, access->address, .lane = access->lane});
        }
    }
}

// Takes the instructions from *index on, up to the first that has rounds, lanes or a mask.
static struct passage *make_passage(struct event_source *source, const struct path *path,
                                    unsigned *index)
{
    const struct path_instr *instr;
    size_t fixed;

    source->draft.count = 0;
    do {
        instr = &path->instrs[*index];
        if (!path->unfinished || *index + 1 < path->instr_count)
            add_instruction(source, instr);
        fixed = source->draft.count;
        add_accesses(source, path, *index);
    } while (++*index < path->instr_count && !instr->work && !instr->mask);

    size_t count = source->draft.count;
    struct passage *passage =
        pool_take(&source->pool, sizeof *passage + count * sizeof(struct mould));

    passage->words = path->words;
    passage->work = fixed == count ? 0 : instr->mask ? instr->mask : instr->work;
    passage->repeats = instr->insn->op->repeats;
    passage->fixed = passage->work ? fixed : count;
    passage->count = count;
    if (count)
        memcpy(passage->moulds, source->draft.items, count * sizeof(struct mould));
    return passage;
}

static const struct passage *make_passages(struct event_source *source, uint64_t number)
{
    const struct path *path = source->paths->items[number];
    unsigned index = 0;
    struct passage *first = make_passage(source, path, &index), *last = first;

    while (index < path->instr_count) {
        struct passage *next = make_passage(source, path, &index);

        last->next = next;
        last = next;
    }
    while (source->passages.count <= number)
        ARRAY_PUSH(source->passages, NULL);
    return source->passages.items[number] = first;
}

static inline const struct passage *first_passage(struct event_source *source, uint64_t number)
{
    if (number < source->passages.count && source->passages.items[number])
        return source->passages.items[number];
    return make_passages(source, number);
}

static inline void cast(struct cast *event, const struct mould *mould, const uint64_t *record)
{
    *event = (struct cast){mould, formula_value(&mould->address, record)};
}

// These two return the end of the events that they have made.
static struct cast *cast_lanes(const struct passage *passage, const uint64_t *record,
                               struct cast *event)
{
    for (size_t i = passage->fixed; i < passage->count; i++) {
        const struct mould *mould = &passage->moulds[i];
        const struct xtrace_op *op = mould->event.insn->op;
        uint64_t active = record[passage->work];
        uint64_t left = op_is_masked(op) ? mask_accesses(op, active) : active >> mould->lane & 1;

        for (; left; left &= left - 1, event++) {
            cast(event, mould, record);
            event->address += (uint64_t)__builtin_ctzll(left) * mould->event.size;
        }
    }
    return event;
}

// Makes one round at least, if any is left. Leaves *round at 0 after the last.
static struct cast *cast_rounds(const struct passage *passage, const uint64_t *record,
                                uint64_t *round, struct cast *event, const struct cast *full)
{
    bool downward = record[passage->work + 1];

    while (*round < record[passage->work]) {
        if (*round && event >= full)
            return event;
        for (size_t i = passage->fixed; i < passage->count; i++, event++) {
            cast(event, &passage->moulds[i], record);
            event->address += (downward ? -*round : *round) * event->mould->event.size;
        }
        ++*round;
    }
    *round = 0;
    return event;
}

size_t event_source_take(struct event_source *source, struct cast events[SOURCE_ROOM])
{
    struct cast *event = events, *full = events + SOURCE_BATCH;
    const uint64_t *record = source->record, *end = source->end;
    const struct passage *passage = source->passage;
    uint64_t round = source->round;

    while (record != end && event < full) {
        if (!passage)
            passage = first_passage(source, *record);
        for (size_t i = 0, count = round ? 0 : passage->fixed; i < count; i++)
            cast(event++, &passage->moulds[i], record);
        if (passage->work) {
            event = passage->repeats ? cast_rounds(passage, record, &round, event, full)
                                     : cast_lanes(passage, record, event);
            if (round)
                break;
        }
        if (!passage->next)
            record += passage->words;
        passage = passage->next;
    }
    source->record = record;
    source->passage = passage;
    source->round = round;
    return event - events;
}

void event_source_finish(struct event_source *source)
{
    ARRAY_FINISH(source->passages);
    ARRAY_FINISH(source->draft);
    pool_finish(&source->pool);
}
