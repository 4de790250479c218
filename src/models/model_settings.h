// Which of the cache and branch models a run has, and in what form.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum cache_level { LEVEL_I1, LEVEL_D1, LEVEL_LL, CACHE_LEVELS };

enum { MOST_WAYS = 1024 };

// `size` and `line` are in bytes.
struct cache_shape {
    uint32_t size, ways, line;
};

// Whose way of counting to follow: see conventions.h.
enum convention { CONVENTION_XTRACE, CONVENTION_CACHEGRIND, CONVENTION_CALLGRIND };

// Zeroed, it has neither model.
struct model_settings {
    bool caches, branches;
    enum convention convention;
    struct cache_shape shapes[CACHE_LEVELS]; // if `caches`
};

#define DEFAULT_CACHE_SHAPES "I1=32k:8:64,D1=32k:8:64,LL=8M:16:64"

static inline bool has_models(const struct model_settings *settings)
{
    return settings->caches || settings->branches;
}

static inline uint32_t cache_shape_sets(struct cache_shape shape)
{
    return shape.size / shape.line / shape.ways;
}

// NULL if a cache can have this shape, or else why not.
const char *cache_shape_fault(enum cache_level level, struct cache_shape shape);
// Reads "KEY=SIZE:WAYS:LINE,...". Levels that it leaves out get their defaults. Returns NULL, or
// what is wrong, which the caller frees.
char *cache_shapes_parse(struct cache_shape shapes[CACHE_LEVELS], const char *text);
// In the form of DEFAULT_CACHE_SHAPES. The caller frees it.
char *cache_shapes_describe(const struct cache_shape shapes[CACHE_LEVELS]);
