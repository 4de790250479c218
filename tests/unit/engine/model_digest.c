#include "model_digest.h"

#include "../unit.h"
#include "digest.h"
#include <assert.h>

// So small that the few accesses of a snippet throw each other out.
#define SHAPES "I1=64:1:32,D1=128:2:32,LL=256:2:32"

static struct model_digest *models_of(void *user)
{
    return ((struct digest *)user)->models;
}

static void take_log(void *user)
{
    struct model_digest *digest = user;

    while (digest->log.count)
        digest->misses += digest_mix(digest->log.entries[--digest->log.count], 0);
}

// One instruction at a time, so that nothing is left out as known.
static void on_records(void *user, const struct xtrace_thread *thread, const uint64_t *words,
                       size_t count, bool stepped)
{
    static struct step_room room;
    struct model_digest *digest = models_of(user);
    const uint64_t *end = words + count;

    (void)thread;
    (void)stepped;
    for (const struct path *path; (path = path_of(&test_inventory.paths, words, end));
         words += path->words) {
        for (const struct path_instr *instr = path->instrs;
             instr < path->instrs + path->instr_count; instr++) {
            struct model_steps steps =
                model_steps_find(&room, &digest->settings, path, instr, instr);

            if (instr->work)
                simulator_run_work(&digest->simulator, &steps, words,
                                   &(struct work_span){instr, .end = words[instr->work]}, true);
            else
                simulator_run(&digest->simulator, &steps, words, true);
        }
    }
    assert_ptr_equal(words, end);
}

static struct simulator *simulator_for(void *user, const struct xtrace_thread *thread)
{
    (void)thread;
    return &models_of(user)->simulator;
}

static void on_misses(void *user, const struct xtrace_thread *thread, uintptr_t miss,
                      uint64_t count)
{
    (void)thread;
    models_of(user)->misses += count * digest_mix(miss, 0);
}

void model_digest_init(struct model_digest *digest, struct sink *sink)
{
    *digest = (struct model_digest){
        .settings = {.caches = true, .branches = true},
        .models = {.settings = &digest->settings,
                   .simulator_for = simulator_for,
                   .take_misses = on_misses},
        .simulator = {.settings = &digest->settings,
                      .log = &digest->log,
                      .make_room = take_log,
                      .user = digest},
    };
    assert_null(cache_shapes_parse(digest->settings.shapes, SHAPES));
    digest->simulator.core = core_model_create(&digest->settings);
    sink->inline_models = &digest->models;
    sink->models_want_addresses = true;
    sink->probes = NULL;
    sink->wants_clock = false;
    sink->records = on_records;
}

void model_digest_finish(struct model_digest *digest)
{
    core_model_destroy(digest->simulator.core);
    check_table_finish(&digest->models.checks);
}

// Counters of every value, so that branches take every way through their code.
void model_digest_reset(struct model_digest *digest)
{
    struct predictors *predictors = &digest->simulator.core->front->predictors;

    core_model_reset(digest->simulator.core, &digest->settings);
    for (size_t i = 0; i < COUNT_OF(predictors->counters); i++)
        predictors->counters[i] = (i + i / 128 + i / 512) % 4;
    predictors->history = 0x5a;
    digest->misses = digest->log.count = 0;
}

// Times differ with how many hits were left out, so only their order within a set counts.
static uint64_t hash_first_level(const struct core_model *core, enum cache_level level)
{
    const struct first_level *cache = &core->first[level];
    const struct cache_way *ways = core->front->ways + cache->first_way;
    uint64_t hash = 0;

    assert(cache->way_count);
    for (unsigned way = 0; way < (cache->set_mask + 1) * cache->way_count; way++) {
        unsigned first = way - way % cache->way_count, older = 0;

        for (unsigned other = first; other < first + cache->way_count; other++)
            older += ways[other].time < ways[way].time;
        hash += digest_mix(ways[way].start, 2 * older + level);
    }
    return hash;
}

static uint64_t hash_words(uint64_t hash, const void *words, size_t size)
{
    for (uint64_t at = 0, word; at < size; at += sizeof word) {
        memcpy(&word, (const char *)words + at, sizeof word);
        hash = digest_mix(hash, word);
    }
    return hash;
}

uint64_t model_digest_hash(struct model_digest *digest)
{
    const struct core_model *core = digest->simulator.core;
    struct cache_shape last = digest->settings.shapes[LEVEL_LL];

    take_log(digest);

    uint64_t hash =
        digest->misses + hash_first_level(core, LEVEL_I1) + hash_first_level(core, LEVEL_D1);
    hash = hash_words(hash, core->last.lines, last.size / last.line * sizeof *core->last.lines);
    return hash_words(hash, &core->front->predictors, sizeof core->front->predictors);
}
