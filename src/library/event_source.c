#include "library/event_source.h"
#include "decode/masks.h"
#include "path/path_events.h"
#include "util/hot.h"

#include <string.h>
#include <xtrace/reader.h>

// The events of a stretch of a path. The accesses of an instruction with rounds, lanes or a mask
// end one.
struct passage {
    const struct path *path;
    struct passage *next;  // in the path, or NULL
    uint16_t words;        // of the path's records
    uint16_t work;         // the word with the rounds, the lanes or the mask; or 0
    bool repeats;          // it has rounds
    uint16_t fixed, count; // the moulds from `fixed` on depend on the work
    struct mould moulds[];
};

static void add_mould(struct event_source *source, struct mould mould)
{
    mould.ip = mould.event.insn->address;
    mould.number = mould.event.insn->number;
    if (source->wants & XTRACE_WANTS(mould.event.kind))
        ARRAY_PUSH(source->draft, mould);
}

static void add_instruction(struct event_source *source, const struct path_instr *instr,
                            enum xtrace_event_kind kind)
{
    add_mould(source, (struct mould){{instr->insn, .kind = kind, .taken = instr->taken},
                                     .address = path_instr_target(instr)});
}

// The bytes of an access. If they are in a string, the mould has their address.
static void add_data(struct event_source *source, const struct path *path,
                     const struct path_instr *instr, struct mould mould)
{
    const struct path_value *value = path_access_value(path, instr, &mould.event, mould.lane);

    if (!value)
        return;
    mould.event.kind = XTRACE_EVENT_DATA;
    mould.value = value - path->values;
    if (value->string)
        mould.address = *path_string_address(path, instr, value);
    add_mould(source, mould);
}

// The events that follow an instruction's accesses.
static void add_results(struct event_source *source, const struct path *path,
                        const struct path_instr *instr)
{
    if (op_transfers_control(instr->insn->op))
        add_instruction(source, instr, XTRACE_EVENT_BRANCH);
    for (unsigned i = 0; i < instr->value_count; i++) {
        const struct path_value *value = &path->values[instr->first_value + i];
        struct xtrace_event event = {instr->insn, .size = value->size, XTRACE_EVENT_REGISTER,
                                     value->which};

        if (value->kind == VALUE_REGISTER)
            add_mould(source, (struct mould){event, .value = value - path->values});
    }
}

static void add_accesses(struct event_source *source, const struct path *path, unsigned index)
{
    const struct path_instr *instr = &path->instrs[index];

    for (unsigned i = instr->first_access;
         i < path->access_count && path->accesses[i].instr == index; i++) {
        const struct path_access *access = &path->accesses[i];
        const struct xtrace_memory_operand *memory = &instr->insn->op->memory[access->operand];

        for (uint32_t left = access_event_kinds(memory); left; left &= left - 1) {
            unsigned kind = __builtin_ctz(left);
            uint32_t size = instr->mask ? mask_access_size(instr->insn->op) : memory->size;
            struct mould mould = {{instr->insn, .size = size, kind, access->operand},
                                  access->address,
                                  .lane = access->lane};

            add_mould(source, mould);
            if (kind != XTRACE_EVENT_PREFETCH)
                add_data(source, path, instr, mould);
        }
    }
}

// Takes the draft. If `instr` is not NULL, the moulds from `fixed` on are its accesses.
static struct passage *make_passage(struct event_source *source, const struct path *path,
                                    const struct path_instr *instr, size_t fixed)
{
    size_t count = source->draft.count;
    struct passage *passage =
        pool_take(&source->pool, sizeof *passage + count * sizeof(struct mould));

    passage->path = path;
    passage->words = path->words;
    passage->fixed = fixed;
    passage->count = count;
    if (fixed < count) {
        passage->work = instr->mask ? instr->mask : instr->work;
        passage->repeats = instr->insn->op->repeats;
    }
    if (count)
        memcpy(passage->moulds, source->draft.items, count * sizeof(struct mould));
    source->draft.count = 0;
    return passage;
}

static void make_passages(struct event_source *source, uint64_t number)
{
    const struct path *path = source->paths->items[number];
    struct passage *first, **next = &first;

    for (unsigned i = 0; i < path->instr_count; i++) {
        const struct path_instr *instr = &path->instrs[i];
        bool is_finished = !path->unfinished || i + 1 < path->instr_count;

        if (is_finished)
            add_instruction(source, instr, XTRACE_EVENT_INSTRUCTION);

        size_t before = source->draft.count;
        add_accesses(source, path, i);

        size_t fixed = instr->work || instr->mask ? before : source->draft.count;
        if (fixed < source->draft.count || fixed >= SOURCE_BATCH) {
            *next = make_passage(source, path, instr, fixed);
            next = &(*next)->next;
        }
        if (is_finished)
            add_results(source, path, instr);
    }
    *next = make_passage(source, path, NULL, source->draft.count);
    while (source->passages.count <= number)
        ARRAY_PUSH(source->passages, (struct first_passage){0});
    source->passages.items[number] = (struct first_passage){
        first, path->words, sizeof *first + first->count * sizeof *first->moulds};
}

static inline struct first_passage first_passage(struct event_source *source, uint64_t number)
{
    if (RARELY(number >= source->passages.count || !source->passages.items[number].passage))
        make_passages(source, number);
    return source->passages.items[number];
}

// A large program's moulds are seldom in the CPU's cache. Asked for here, they come side by side.
static void prefetch_moulds(struct event_source *source)
{
    enum { STRIDE_BYTES = 256, LINE_BYTES = 64 };

    for (const uint64_t *record = source->record; record < source->end;) {
        struct first_passage first = first_passage(source, *record);

        for (size_t at = 0; at < first.bytes; at += STRIDE_BYTES) {
#pragma GCC unroll 4
            for (size_t line = 0; line < STRIDE_BYTES; line += LINE_BYTES)
                __builtin_prefetch((const char *)first.passage + at + line);
        }
        record += first.words;
    }
}

void event_source_feed(struct event_source *source, const uint64_t *words, size_t count)
{
    enum { MANY_PATHS = 25000 };

    source->record = words;
    source->end = words + count;
    if (source->passages.count > MANY_PATHS)
        prefetch_moulds(source);
}

// The path record that is being turned into events.
struct casting {
    const struct passage *passage;
    const uint64_t *record;
    const struct strings *strings;
};

// The functions from here on put their events at `event`, and return the end of them.
// `offset` is that of a masked lane in its operand, or of a round from the first.
static struct cast *cast_value(struct cast *event, const struct casting *casting,
                               const struct mould *mould, uint64_t offset)
{
    const struct path_value *value = &casting->passage->path->values[mould->value];
    size_t size = mould->event.size;
    const uint8_t *bytes = NULL;
    uint64_t room;

    if (!value->string && casting->passage->repeats) // all rounds have the same
        offset = 0;
    if (value->string)
        bytes = strings_find(casting->strings, value->string - 1,
                             formula_value(&mould->address, casting->record) + offset, size);
    else if (offset + size <= value->size)
        bytes = path_value_bytes(value, casting->record, &room) + offset;
    if (!bytes)
        return event;
    *event = (struct cast){mould, .address = 0};
    if (size > sizeof event->address)
        event->bytes = bytes;
    else
        memcpy(&event->address, bytes, size);
    return event + 1;
}

static inline struct cast *cast_any(struct cast *event, const struct casting *casting,
                                    const struct mould *mould, uint64_t offset)
{
    if (mould_is_value(mould))
        return cast_value(event, casting, mould, offset);
    *event =
        (struct cast){mould, .address = formula_value(&mould->address, casting->record) + offset};
    return event + 1;
}

HOT struct cast *cast_fixed(struct cast *event, const struct casting *casting, uint32_t wants)
{
    const struct mould *mould = casting->passage->moulds, *end = mould + casting->passage->fixed;
    const uint64_t *record = casting->record;

    if (RARELY(wants & XTRACE_READ_VALUES)) {
        for (; mould < end; mould++)
            event = cast_any(event, casting, mould, 0);
    }
    for (; mould < end; mould++)
        *event++ = (struct cast){mould, .address = formula_value(&mould->address, record)};
    return event;
}

static struct cast *cast_lanes(struct cast *event, const struct casting *casting)
{
    const struct passage *passage = casting->passage;
    const struct mould *mould = passage->moulds + passage->fixed,
                       *end = passage->moulds + passage->count;
    const struct xtrace_op *op = mould->event.insn->op;
    uint64_t active = casting->record[passage->work];

    while (mould < end) {
        // Each lane of an access is followed by its data.
        size_t count = 1 + (mould + 1 < end && !mould_is_value(mould) &&
                            mould_is_value(mould + 1) && mould[1].lane == mould->lane);

        for (uint64_t left = op_is_masked(op) ? mask_accesses(op, active)
                                              : active >> mould->lane & 1;
             left; left &= left - 1) {
            for (size_t i = 0; i < count; i++)
                event = cast_any(event, casting, mould + i,
                                 (uint64_t)__builtin_ctzll(left) * mould->event.size);
        }
        mould += count;
    }
    return event;
}

// Makes one round at least, if any is left. Leaves *round at 0 after the last.
static struct cast *cast_rounds(struct cast *event, const struct casting *casting, uint64_t *round,
                                const struct cast *full)
{
    const struct passage *passage = casting->passage;
    const uint64_t *work = &casting->record[passage->work];

    for (; *round < work[0]; ++*round) {
        const struct cast *before = event;

        if (*round && event >= full)
            return event;
        for (const struct mould *mould = passage->moulds + passage->fixed;
             mould < passage->moulds + passage->count; mould++)
            event =
                cast_any(event, casting, mould, (work[1] ? -*round : *round) * mould->event.size);
        if (event == before) // only data is wanted, and a faulty file has too little
            break;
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
            passage = first_passage(source, *record).passage;

        struct casting casting = {passage, record, &source->strings};

        if (!round)
            event = cast_fixed(event, &casting, source->wants);
        if (passage->work) {
            event = passage->repeats ? cast_rounds(event, &casting, &round, full)
                                     : cast_lanes(event, &casting);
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
    strings_finish(&source->strings);
    pool_finish(&source->pool);
}
