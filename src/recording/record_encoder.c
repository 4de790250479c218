#include "recording/record_encoder.h"
#include "recording/differences.h"

void record_encoder_add_path(struct record_encoder *record_encoder, const struct path *path)
{
    while (record_encoder->tracks.count <= path->number) {
        ARRAY_PUSH(record_encoder->tracks, NULL);
        ARRAY_PUSH(record_encoder->lengths, 0);
    }
    record_encoder->lengths.items[path->number] = path->words;
    record_encoder->tracks.items[path->number] = model_add_path(&record_encoder->model, path);
}

void record_encoder_finish(struct record_encoder *record_encoder)
{
    model_finish(&record_encoder->model);
    ARRAY_FINISH(record_encoder->tracks);
    ARRAY_FINISH(record_encoder->lengths);
}

enum { MANY_TRACKS = 25000 };

// The ends of what one call has gathered. The differences become numbers afterwards, all at once.
struct gathered {
    uint8_t *ways;
    uint64_t *detours, *steps;
};

HOT void encode_way(struct model *model, struct outlook *outlook, struct track *track,
                    const uint64_t *record, struct gathered *gathered)
{
    uint8_t way = track->rank;

    if (RARELY(track->start != outlook->address || !way)) {
        way = 0;
        *gathered->detours++ = unfold_sign(track->number);
    }
    if (RARELY(record[RSP_WORD] != outlook->rsp)) {
        way |= PATH_OTHER_RSP;
        *gathered->detours++ = record[RSP_WORD] - outlook->rsp;
    }
    outlook->rsp = record[track->rsp_word] + track->rsp_offset;

    uint64_t expected = model_follow(model, outlook, track);
    uint64_t reached = choose(track->has_target, record[track->words - 1], expected);
    bool strays = reached != expected;

    outlook->address = track->next = reached;
    *gathered->detours = reached - track->last_address;
    gathered->detours += strays;
    *gathered->ways++ = way | strays * PATH_OTHER_TARGET;
}

// It reads up to VALUE_STRIDE words past the values.
HOT void encode_values(struct track *track, const uint64_t *values, struct gathered *gathered)
{
    typedef uint64_t pair __attribute__((vector_size(2 * sizeof(uint64_t)), aligned(8), may_alias));
    size_t count = track->value_count, done = 0;

    do {
        const pair *now = (const pair *)(values + done);
        pair *before = (pair *)(track->values + done), *steps = (pair *)(gathered->steps + done);
        pair low = now[0], high = now[1];

        static_assert(VALUE_STRIDE == 4, "a stride is two pairs");
        steps[0] = low - before[0];
        steps[1] = high - before[1];
        before[0] = low;
        before[1] = high;
    } while ((done += VALUE_STRIDE) < count);
    gathered->steps += count;
}

// The tracks of a large program are seldom in the CPU's cache. Asked for here, they come side by
// side.
static void prefetch_tracks(const struct record_encoder *record_encoder, const uint64_t *record,
                            const uint64_t *end)
{
    const uint16_t *lengths = record_encoder->lengths.items;

    for (; record < end && *record < record_encoder->lengths.count && lengths[*record];
         record += lengths[*record]) {
        const struct track *track = record_encoder->tracks.items[*record];

        __builtin_prefetch((const char *)record + RECORD_PREFETCH_BYTES);
        __builtin_prefetch(track);
        __builtin_prefetch(track->values);
        __builtin_prefetch(&track->values[VALUE_STRIDE - 1]);
    }
}

static void put_differences(struct buffer *section, const uint64_t *differences, size_t count)
{
    uint8_t *at = buffer_room(section, count * LONGEST_NUMBER + DIFFERENCES_SLACK);

    section->size = differences_store(at, differences, count) - section->bytes;
}

size_t record_encode(struct record_encoder *record_encoder, struct buffer sections[SECTION_COUNT],
                     const uint64_t **words, const uint64_t *end)
{

    const uint64_t *record = *words;
    const uint64_t *enough = end - record > ENCODED_WORDS ? record + ENCODED_WORDS : end;
    uint8_t *first_way = buffer_room(&sections[SECTION_PATH], ENCODED_WORDS);
    struct gathered gathered = {first_way, record_encoder->detours, record_encoder->steps};
    struct track *const *tracks = record_encoder->tracks.items;
    const uint16_t *lengths = record_encoder->lengths.items;
    struct outlook outlook = record_encoder->model.outlook;
    size_t known = record_encoder->tracks.count;
    uint64_t instructions = 0;

    if (record_encoder->model.tracks.count > MANY_TRACKS)
        prefetch_tracks(record_encoder, record, enough);
    while (record < enough && *record < known && lengths[*record]) {
        struct track *track = tracks[*record];
        size_t length = lengths[*record];
        const uint64_t *readable = record;

        __builtin_prefetch((const char *)record + RECORD_PREFETCH_BYTES);
        record += length;
        if (RARELY(end - record < VALUE_STRIDE))
            readable = memcpy(record_encoder->last_record, readable, length * sizeof *record);
        encode_way(&record_encoder->model, &outlook, track, readable, &gathered);
        encode_values(track, readable + FIRST_VALUE_WORD, &gathered);
        instructions += track->instr_count;
    }
    record_encoder->model.outlook = outlook;
    record_encoder->instructions += instructions;
    sections[SECTION_PATH].size += gathered.ways - first_way;
    put_differences(&sections[SECTION_DETOURS], record_encoder->detours,
                    gathered.detours - record_encoder->detours);
    put_differences(&sections[SECTION_VALUES], record_encoder->steps,
                    gathered.steps - record_encoder->steps);
    *words = record;
    return gathered.ways - first_way;
}
