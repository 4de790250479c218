#include "models/core_model.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

// Far from any address that a program can touch.
#define NO_LINE (UINT64_C(1) << 63)

static size_t line_count(struct cache_shape shape)
{
    return shape.size / shape.line;
}

static size_t front_way_count(const struct model_settings *settings)
{
    size_t count = 1;

    while (settings->caches &&
           count < line_count(settings->shapes[LEVEL_I1]) + line_count(settings->shapes[LEVEL_D1]))
        count *= 2;
    return count;
}

size_t core_front_size(const struct model_settings *settings)
{
    return sizeof(struct core_front) + front_way_count(settings) * sizeof(struct cache_way);
}

struct first_level first_level_of(const struct model_settings *settings, enum cache_level level)
{
    struct cache_shape shape = settings->shapes[level];

    return (struct first_level){
        .line_bits = __builtin_ctz(shape.line),
        .way_count = shape.ways,
        .set_mask = cache_shape_sets(shape) - 1,
        .first_way = level == LEVEL_D1 ? line_count(settings->shapes[LEVEL_I1]) : 0,
    };
}

void core_model_empty_caches(struct core_model *core, const struct model_settings *settings)
{
    struct cache_shape last = settings->shapes[LEVEL_LL];
    struct core_front *front = core->front;
    size_t way_count = front_way_count(settings);

    if (!settings->caches)
        return;
    front->time = 2;
    for (size_t i = 0; i < way_count; i++)
        front->ways[i] = (struct cache_way){NO_LINE, 1};
    core->hint_mask = (way_count - 1) * sizeof *front->ways;
    for (enum cache_level level = LEVEL_I1; level <= LEVEL_D1; level++) {
        core->first[level] = first_level_of(settings, level);
        for (size_t i = 0; i < HINT_COUNT; i++)
            front->hints[level][i] =
                core->first[level].first_way * sizeof *front->ways + core->hint_bias;
    }

    uint64_t *lines = xcalloc(line_count(last), sizeof *lines);
    free(core->last.lines);
    core->last =
        (struct last_level){__builtin_ctz(last.line), last.ways, cache_shape_sets(last) - 1, lines};
}

struct core_model *core_model_create(const struct model_settings *settings)
{
    struct core_model *core = xcalloc(1, sizeof *core);

    core->front = core->own_front = xcalloc(1, core_front_size(settings));
    core_model_empty_caches(core, settings);
    return core;
}

struct core_model *core_model_copy(const struct core_model *core,
                                   const struct model_settings *settings)
{
    struct core_model *copy = xmemdup(core, sizeof *core);

    copy->front = copy->own_front = xmemdup(core->front, core_front_size(settings));
    if (settings->caches)
        copy->last.lines = xmemdup(core->last.lines, line_count(settings->shapes[LEVEL_LL]) *
                                                         sizeof *core->last.lines);
    return copy;
}

void core_model_reset(struct core_model *core, const struct model_settings *settings)
{
    core_model_empty_caches(core, settings);
    memset(&core->front->predictors, 0, sizeof core->front->predictors);
}

void core_model_move_front(struct core_model *core, const struct model_settings *settings,
                           struct core_front *home, uint32_t hint_bias)
{
    core->front = memmove(home ? home : core->own_front, core->front, core_front_size(settings));
    for (enum cache_level level = LEVEL_I1; level <= LEVEL_D1; level++) {
        uint32_t *hints = core->front->hints[level];

        for (size_t i = 0; i < HINT_COUNT; i++)
            hints[i] = ((hints[i] - core->hint_bias) & core->hint_mask) + hint_bias;
    }
    core->hint_bias = hint_bias;
}

void core_model_destroy(struct core_model *core)
{
    if (!core)
        return;
    free(core->own_front);
    free(core->last.lines);
    free(core);
}

static bool first_level_misses_line(struct core_model *core, enum cache_level level, uint64_t line)
{
    const struct first_level *cache = &core->first[level];
    struct core_front *front = core->front;
    uint32_t first = cache->first_way + (line & cache->set_mask) * cache->way_count;
    uint64_t start = line << cache->line_bits, least = UINT64_MAX;

    // The line's own way passes for the oldest of all. Which one that is cannot be foreseen, so the
    // loop needs no branch: it finds the least of the times, each with its way's number below it.
    for (unsigned i = 0; i < cache->way_count; i++) {
        const struct cache_way *way = &front->ways[first + i];
        uint64_t rank = (way->time & -(uint64_t)(way->start != start)) * MOST_WAYS + i;

        least = rank < least ? rank : least;
    }
    front->ways[first + least % MOST_WAYS] = (struct cache_way){start, front->time++};
    front->hints[level][line % HINT_COUNT] =
        (first + least % MOST_WAYS) * sizeof *front->ways + core->hint_bias;
    return least >= MOST_WAYS;
}

// How many lines after the first an access reaches into.
static uint64_t further_lines(uint64_t address, uint32_t size, unsigned line_bits)
{
    return (address % (1U << line_bits) + size - (size > 0)) >> line_bits;
}

bool first_level_misses(struct core_model *core, enum cache_level level, uint64_t address,
                        uint32_t size)
{
    unsigned line_bits = core->first[level].line_bits;
    uint64_t line = address >> line_bits, last = line + further_lines(address, size, line_bits);
    bool missed = false;

    for (; line <= last; line++) {
        struct cache_way *way = core_model_guess(core, level, line_bits, line << line_bits);

        if (way->start == line << line_bits)
            way->time = core->front->time++;
        else
            missed |= first_level_misses_line(core, level, line);
    }
    return missed;
}

static bool last_level_misses_line(struct last_level *cache, uint64_t line)
{
    uint64_t *set = last_level_set(cache, line);
    uint64_t moving = line + 1;

    for (unsigned way = 0; way < cache->way_count; way++) {
        uint64_t there = set[way];

        set[way] = moving;
        if (there == line + 1 || !there)
            return !there;
        moving = there;
    }
    return true;
}

bool last_level_search(struct last_level *cache, uint64_t address, uint32_t size)
{
    uint64_t line = address >> cache->line_bits,
             last = line + further_lines(address, size, cache->line_bits);
    bool missed = false;

    for (; line <= last; line++)
        missed |= last_level_misses_line(cache, line);
    return missed;
}
