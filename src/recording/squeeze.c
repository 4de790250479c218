#include "recording/squeeze.h"

void squeezer_add_route(struct squeezer *squeezer, const struct route *route)
{
    while (squeezer->tracks.count <= route->number)
        ARRAY_PUSH(squeezer->tracks, NULL);
    squeezer->tracks.items[route->number] = model_add_route(&squeezer->model, route);
}

void squeezer_finish(struct squeezer *squeezer)
{
    model_finish(&squeezer->model);
    ARRAY_FINISH(squeezer->tracks);
}

// Returns the passage's byte of the path.
static inline uint8_t squeeze_way(struct model *model, struct outlook *outlook, struct track *track,
                                  const uint64_t *passage, uint8_t **detours)
{
    uint8_t way = track->rank;

    if (track->start != outlook->address || !way) {
        way = 0;
        *detours = number_store(*detours, track->number);
    }
    if (passage[RSP_WORD] != outlook->rsp) {
        way |= PATH_OTHER_RSP;
        *detours = number_store(*detours, fold_sign(passage[RSP_WORD] - outlook->rsp));
    }
    outlook->rsp = passage[track->rsp_word] + track->rsp_offset;
    outlook->address = model_follow(model, outlook, track);
    if (track->has_target && passage[track->words - 1] != outlook->address) {
        way |= PATH_OTHER_TARGET;
        outlook->address = track->next = passage[track->words - 1];
        *detours = number_store(*detours, fold_sign(track->next - track->last_address));
    }
    return way;
}

static inline uint8_t *squeeze_values(struct track *track, const uint64_t *values, uint8_t *at)
{
    for (size_t i = 0, count = track->value_count; i < count; i++) {
        uint64_t step = values[i] - track->values[i];

        track->values[i] = values[i];
        at = number_store(at, fold_sign(step));
    }
    return at;
}

size_t squeeze(struct squeezer *squeezer, struct chunk *chunk, const uint64_t **words,
               const uint64_t *end)
{
    struct buffer *sections = chunk->sections;
    const uint64_t *passage = *words;
    size_t room = (end - passage + MOST_WORDS) * LONGEST_NUMBER, known = squeezer->tracks.count;
    uint8_t *first = buffer_room(&sections[SECTION_PATH], room), *path = first;
    uint8_t *detours = buffer_room(&sections[SECTION_DETOURS], room);
    uint8_t *values = buffer_room(&sections[SECTION_VALUES], room);
    struct track *const *tracks = squeezer->tracks.items, *track;
    struct outlook outlook = squeezer->model.outlook;
    uint64_t instructions = 0;

    while (passage < end && *passage < known && (track = tracks[*passage])) {
        const uint64_t *next = passage + track->words;

        *path++ = squeeze_way(&squeezer->model, &outlook, track, passage, &detours);
        values = squeeze_values(track, passage + FIRST_VALUE_WORD, values);
        instructions += track->leg_count;
        passage = next;
    }

    squeezer->model.outlook = outlook;
    squeezer->instructions += instructions;
    sections[SECTION_PATH].size = path - sections[SECTION_PATH].bytes;
    sections[SECTION_DETOURS].size = detours - sections[SECTION_DETOURS].bytes;
    sections[SECTION_VALUES].size = values - sections[SECTION_VALUES].bytes;
    *words = passage;
    return path - first;
}
