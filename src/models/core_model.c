#include "models/core_model.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

enum { HINTS_PER_LINE = 8 };

#define NO_LINE UINT64_MAX

static size_t line_count(struct cache_shape shape)
{
    return shape.size / shape.line;
}

static void first_level_init(struct first_level *cache, struct cache_shape shape)
{
    size_t hints = cache_shape_sets(shape);

    while (hints < HINTS_PER_LINE * line_count(shape))
        hints *= 2;
    *cache = (struct first_level){
        .line_bits = __builtin_ctz(shape.line),
        .way_count = shape.ways,
        .set_mask = cache_shape_sets(shape) - 1,
        .hint_mask = hints - 1,
        .ways = xcalloc(line_count(shape), sizeof *cache->ways),
        .hints = xcalloc(hints, sizeof *cache->hints),
    };
    for (size_t i = 0; i < line_count(shape); i++)
        cache->ways[i].line = NO_LINE;
}

static void first_level_copy(struct first_level *cache, struct cache_shape shape)
{
    cache->ways = xmemdup(cache->ways, line_count(shape) * sizeof *cache->ways);
    cache->hints = xmemdup(cache->hints, (cache->hint_mask + 1) * sizeof *cache->hints);
}

static void free_caches(struct core_model *core)
{
    free(core->instructions.ways);
    free(core->instructions.hints);
    free(core->data.ways);
    free(core->data.hints);
    free(core->last.lines);
}

void core_model_empty_caches(struct core_model *core, const struct model_settings *settings)
{
    struct cache_shape last = settings->shapes[LEVEL_LL];

    if (!settings->caches)
        return;
    free_caches(core);
    first_level_init(&core->instructions, settings->shapes[LEVEL_I1]);
    first_level_init(&core->data, settings->shapes[LEVEL_D1]);
    core->last = (struct last_level){
        .line_bits = __builtin_ctz(last.line),
        .way_count = last.ways,
        .set_mask = cache_shape_sets(last) - 1,
        .lines = xcalloc(line_count(last), sizeof *core->last.lines),
    };
}

struct core_model *core_model_create(const struct model_settings *settings)
{
    struct core_model *core = xcalloc(1, sizeof *core);

    core_model_empty_caches(core, settings);
    return core;
}

struct core_model *core_model_copy(const struct core_model *core,
                                   const struct model_settings *settings)
{
    struct core_model *copy = xmemdup(core, sizeof *core);

    if (settings->caches) {
        first_level_copy(&copy->instructions, settings->shapes[LEVEL_I1]);
        first_level_copy(&copy->data, settings->shapes[LEVEL_D1]);
        copy->last.lines = xmemdup(core->last.lines, line_count(settings->shapes[LEVEL_LL]) *
                                                         sizeof *core->last.lines);
    }
    return copy;
}

void core_model_destroy(struct core_model *core)
{
    if (core)
        free_caches(core);
    free(core);
}

bool first_level_misses_line(struct first_level *cache, uint64_t line)
{
    struct cache_way *set = cache->ways + (line & cache->set_mask) * cache->way_count;
    uint64_t least = UINT64_MAX;
    unsigned chosen = 0;

    // The line's own way passes for the oldest of all. Which one that is cannot be foreseen, so the
    // loop is written to need no branch.
    for (unsigned way = 0; way < cache->way_count; way++) {
        uint64_t rank = (set[way].time + 1) & -(uint64_t)(set[way].line != line);

        chosen = rank < least ? way : chosen;
        least = rank < least ? rank : least;
    }
    set[chosen] = (struct cache_way){line, ++cache->time};
    cache->hints[line & cache->hint_mask] = set + chosen - cache->ways;
    return least;
}

// How many lines after the first an access reaches into.
static uint64_t further_lines(uint64_t address, uint32_t size, unsigned line_bits)
{
    return (address % (1U << line_bits) + size - (size > 0)) >> line_bits;
}

bool first_level_misses(struct first_level *cache, uint64_t address, uint32_t size)
{
    uint64_t line = address >> cache->line_bits,
             last = line + further_lines(address, size, cache->line_bits);
    bool missed = false;

    for (; line <= last; line++) {
        struct cache_way *way = first_level_guess(cache, line);

        if (way->line == line)
            way->time = ++cache->time;
        else
            missed |= first_level_misses_line(cache, line);
    }
    return missed;
}

static bool last_level_misses_line(struct last_level *cache, uint64_t line)
{
    uint64_t *set = cache->lines + (line & cache->set_mask) * cache->way_count;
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

bool last_level_misses(struct last_level *cache, uint64_t address, uint32_t size)
{
    uint64_t line = address >> cache->line_bits,
             last = line + further_lines(address, size, cache->line_bits);
    bool missed = false;

    for (; line <= last; line++)
        missed |= last_level_misses_line(cache, line);
    return missed;
}
