#include "recording/record_decoder.h"

static inline bool is_track(const struct track *track, uint64_t address, unsigned rank)
{
    return track && track->start == address && track->rank == rank;
}

// NULL if there is none.
static inline struct track *look_up(struct model *model, uint64_t address, unsigned rank)
{
    enum { RANK_SPREAD = 0x9e5 };
    struct track **recent =
        &model->recent[(address + (uint64_t)rank * RANK_SPREAD) % RECENT_TRACKS];

    if (RARELY(!is_track(*recent, address, rank))) {
        const struct junction *junction = map_get(&model->junctions, address);

        *recent =
            junction && rank <= junction->tracks.count ? junction->tracks.items[rank - 1] : NULL;
    }
    return *recent;
}

// NULL if there is no such track. In a large program each table on the way is a cache miss, so the
// `previous` track, which may be NULL, is asked first.
HOT struct track *choose_track(struct model *model, struct track *previous, uint64_t address,
                               unsigned rank, const uint8_t **detours)
{
    if (RARELY(!rank)) {
        uint64_t number = number_load(detours);

        return number < model->tracks.count ? model->tracks.items[number] : NULL;
    }
    if (RARELY(!previous))
        return look_up(model, address, rank);

    struct track **follower = &previous->followers[rank % FOLLOWERS];
    if (RARELY(!is_track(*follower, address, rank)))
        *follower = look_up(model, address, rank);
    return *follower;
}

static inline void decode_way(struct model *model, struct outlook *outlook, struct track *track,
                              uint8_t way, uint64_t *record, const uint8_t **detours)
{
    record[0] = track->path_number;
    record[RSP_WORD] = outlook->rsp;
    if (RARELY(way & PATH_OTHER_RSP))
        record[RSP_WORD] += unfold_sign(number_load(detours));
    outlook->address = model_follow(model, outlook, track);
    if (way & PATH_OTHER_TARGET && track->has_target)
        outlook->address = track->next = track->last_address + unfold_sign(number_load(detours));
    // Without a target, this is the place of the next path record.
    record[FIRST_VALUE_WORD + track->value_count] = outlook->address;
}

bool record_decode(struct model *model, struct cursor sections[SECTION_COUNT], uint64_t *left,
                   struct expansion *expansion)
{
    struct cursor *path = &sections[SECTION_PATH];
    // These may run into their sections' slack, and are checked after each path record.
    const uint8_t *detours = sections[SECTION_DETOURS].at, *values = sections[SECTION_VALUES].at;

    struct outlook outlook = model->outlook;
    uint64_t *record = expansion->words;
    struct track *track = NULL;

    if (*left > (size_t)(path->end - path->at))
        return false;
    if (!model->recent)
        model->recent = pool_take(&model->pool, RECENT_TRACKS * sizeof(struct track *));

    const uint8_t *way = path->at, *last_way = way + *left;
    for (; way < last_way && record < expansion->words + EXPANDED_WORDS; way++) {
        track = choose_track(model, track, outlook.address, *way & PATH_RANK, &detours);
        if (!track)
            return false;

        decode_way(model, &outlook, track, *way, record, &detours);
        for (size_t i = 0, count = track->value_count; i < count; i++)
            record[FIRST_VALUE_WORD + i] = track->values[i] += unfold_sign(number_load(&values));
        if (detours > sections[SECTION_DETOURS].end || values > sections[SECTION_VALUES].end)
            return false;
        outlook.rsp = record[track->rsp_word] + track->rsp_offset;

        record += track->words;
    }

    *left -= way - path->at;
    path->at = way;
    sections[SECTION_DETOURS].at = detours;
    sections[SECTION_VALUES].at = values;
    model->outlook = outlook;
    expansion->count = record - expansion->words;
    return true;
}
