#include "recording/record_encoder.h"

void record_encoder_add_path(struct record_encoder *record_encoder, const struct path *path)
{
    while (record_encoder->tracks.count <= path->number)
        ARRAY_PUSH(record_encoder->tracks, NULL);
    record_encoder->tracks.items[path->number] = model_add_path(&record_encoder->model, path);
}

void record_encoder_finish(struct record_encoder *record_encoder)
{
    model_finish(&record_encoder->model);
    ARRAY_FINISH(record_encoder->tracks);
}

// Returns the path record's byte of the path.
static inline uint8_t encode_way(struct model *model, struct outlook *outlook, struct track *track,
                                 const uint64_t *record, uint8_t **detours)
{
    uint8_t way = track->rank;

    if (track->start != outlook->address || !way) {
        way = 0;
        *detours = number_store(*detours, track->number);
    }
    if (record[RSP_WORD] != outlook->rsp) {
        way |= PATH_OTHER_RSP;
        *detours = number_store(*detours, fold_sign(record[RSP_WORD] - outlook->rsp));
    }
    outlook->rsp = record[track->rsp_word] + track->rsp_offset;
    outlook->address = model_follow(model, outlook, track);
    if (track->has_target && record[track->words - 1] != outlook->address) {
        way |= PATH_OTHER_TARGET;
        outlook->address = track->next = record[track->words - 1];
        *detours = number_store(*detours, fold_sign(track->next - track->last_address));
    }
    return way;
}

static inline uint8_t *encode_values(struct track *track, const uint64_t *values, uint8_t *at)
{
    for (size_t i = 0, count = track->value_count; i < count; i++) {
        uint64_t step = values[i] - track->values[i];

        track->values[i] = values[i];
        at = number_store(at, fold_sign(step));
    }
    return at;
}

size_t record_encode(struct record_encoder *record_encoder, struct chunk *chunk,
                     const uint64_t **words, const uint64_t *end)
{
    struct buffer *sections = chunk->sections;
    const uint64_t *record = *words;
    size_t room = (end - record + MOST_WORDS) * LONGEST_NUMBER,
           known = record_encoder->tracks.count;
    uint8_t *first = buffer_room(&sections[SECTION_PATH], room), *path = first;
    uint8_t *detours = buffer_room(&sections[SECTION_DETOURS], room);
    uint8_t *values = buffer_room(&sections[SECTION_VALUES], room);
    struct track *const *tracks = record_encoder->tracks.items, *track;
    struct outlook outlook = record_encoder->model.outlook;
    uint64_t instructions = 0;

    while (record < end && *record < known && (track = tracks[*record])) {
        const uint64_t *next = record + track->words;

        *path++ = encode_way(&record_encoder->model, &outlook, track, record, &detours);
        values = encode_values(track, record + FIRST_VALUE_WORD, values);
        instructions += track->instr_count;
        record = next;
    }

    record_encoder->model.outlook = outlook;
    record_encoder->instructions += instructions;
    sections[SECTION_PATH].size = path - sections[SECTION_PATH].bytes;
    sections[SECTION_DETOURS].size = detours - sections[SECTION_DETOURS].bytes;
    sections[SECTION_VALUES].size = values - sections[SECTION_VALUES].bytes;
    *words = record;
    return path - first;
}
