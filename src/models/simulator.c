#include "models/simulator.h"

#include "models/conventions.h"
#include "util/hot.h"

static void note(struct simulator *simulator, uintptr_t entry, bool counted)
{
    struct miss_log *log = simulator->log;

    log->entries[log->count] = entry;
    log->count += counted;
    if (RARELY(log->count >= MISS_LOG_ENTRIES - PATH_MOST_INSTRS))
        simulator->make_room(simulator->user);
}

// For a fetch or an access that has missed its first level. `miss` is its entry for the log.
static inline void pass_on(struct simulator *simulator, uintptr_t miss, uint64_t address,
                           uint32_t size, bool counted)
{
    struct last_level *last = &simulator->core->last;

    note(simulator, miss, counted);
    // The last level sees all of an instruction, though a step may cover only a part.
    if (miss_entry_kind(miss) == MISS_FETCH) {
        address = miss_entry_insn(miss)->address;
        size = miss_entry_insn(miss)->op->length;
    }
    if (last_level_misses(last, address, size))
        note(simulator, miss + 1, counted);
}

// Returns whether it has missed.
static bool step_slowly(struct simulator *simulator, const struct model_steps *steps,
                        const struct cache_step *step, uint64_t address, bool counted)
{
    bool missed = first_level_misses(simulator->core, step->level, address, step->size);

    if (missed)
        pass_on(simulator, miss_entry(steps->instrs[step->instr].insn, step->kind), address,
                step->size, counted);
    return missed;
}

static inline void run_caches(struct simulator *simulator, const struct model_steps *steps,
                              const uint64_t *record, bool counted)
{
    const struct core_model core = {simulator->core->front, .hint_bias = simulator->core->hint_bias,
                                    .hint_mask = simulator->core->hint_mask}; // for registers
    const struct cache_step *step = steps->caches;
    uint64_t time = core.front->time;

    for (unsigned left = steps->cache_count; left; left--, step++) {
        uint64_t address = cache_step_address(step, record);
        struct cache_way *way = core_model_guess(&core, step->level, step->line_bits, address);
        uint64_t offset = address - way->start;

        if (!RARELY((offset | (offset + step->size - 1)) >> step->line_bits)) {
            way->time = time++;
            continue;
        }
        core.front->time = time;
        step_slowly(simulator, steps, step, address, counted);
        time = core.front->time;
    }
    core.front->time = time;
}

static inline void run_predictors(struct simulator *simulator, const struct model_steps *steps,
                                  const uint64_t *record, bool counted)
{
    struct predictors *predictors = &simulator->core->front->predictors;
    const struct direction_step *direction = steps->directions;
    const struct target_step *target = steps->targets;
    struct miss_log *log = simulator->log;
    unsigned history = predictors_history(predictors);
    size_t count = log->count;

    for (unsigned left = steps->direction_count; left; left--, direction++) {
        log->entries[count] = direction->miss;
        count += predictors_miss_direction(predictors, &history, direction->row, direction->taken);
    }
    for (unsigned left = steps->target_count; left; left--, target++) {
        log->entries[count] = target->miss;
        count += predictors_miss_target(predictors, target->row, record[target->word]);
    }
    predictors->history = history;
    if (counted)
        log->count = count;
    if (RARELY(log->count >= MISS_LOG_ENTRIES - PATH_MOST_INSTRS))
        simulator->make_room(simulator->user);
}

void simulator_run(struct simulator *simulator, const struct model_steps *steps,
                   const uint64_t *record, bool counted)
{
    run_caches(simulator, steps, record, counted);
    if (steps->direction_count || steps->target_count)
        run_predictors(simulator, steps, record, counted);
}

// How many of the next rounds touch no line but the one that a round has just touched at `address`.
static uint64_t rounds_in_line(const struct cache_step *step, uint64_t address, bool downward)
{
    uint64_t line_size = UINT64_C(1) << step->line_bits, offset = address % line_size;

    if (offset + step->size > line_size)
        return 0;
    return (downward ? offset : line_size - offset - step->size) / step->size;
}

static void access_rounds(struct simulator *simulator, const struct model_steps *steps,
                          const uint64_t *record, const struct work_span *span, bool counted)
{
    bool downward = record[span->instr->work + 1];

    for (uint64_t round = span->first; round < span->end; round++) {
        uint64_t alike = span->end - round - 1;

        for (unsigned i = 0; i < steps->cache_count; i++) {
            const struct cache_step *step = &steps->caches[i];
            uint64_t address =
                cache_step_address(step, record) + (downward ? -round : round) * step->size;
            uint64_t in_line = rounds_in_line(step, address, downward);

            // Two operands can keep throwing each other out. Once both have hit, more rounds on the
            // same lines change nothing.
            if (step_slowly(simulator, steps, step, address, counted))
                in_line = 0;
            alike = in_line < alike ? in_line : alike;
        }
        round += alike;
    }
}

static void access_lanes(struct simulator *simulator, const struct model_steps *steps,
                         const uint64_t *record, uint64_t lanes, bool counted)
{
    for (unsigned i = 0; i < steps->cache_count; i++) {
        const struct cache_step *step = &steps->caches[i];

        if (lanes >> step->lane & 1)
            step_slowly(simulator, steps, step, cache_step_address(step, record), counted);
    }
}

static void branch_at(struct simulator *simulator, const struct xtrace_insn *insn, bool taken,
                      bool counted)
{
    struct predictors *predictors = &simulator->core->front->predictors;
    unsigned history = predictors_history(predictors);

    if (predictors_miss_direction(predictors, &history, predictors_row(insn->address), taken))
        note(simulator, miss_entry(insn, MISS_DIRECTION), counted);
    predictors->history = history;
}

// To Valgrind, a string instruction is a loop. It tests the count before each round, and a
// comparison after it.
static void predict_rounds(struct simulator *simulator, uint64_t rounds,
                           const struct work_span *span, bool counted)
{
    enum { ROUNDS_TO_LEARN = HISTORY_BITS + 5 }; // after which more change nothing
    const struct xtrace_insn *insn = span->instr->insn;
    bool compares = repeats_comparison(insn->op), ends = span->end == rounds && !span->unfinished;
    // Whether the test of the count is a taken branch when another round is to come.
    bool goes_on = !compares || simulator->settings->convention != CONVENTION_CALLGRIND;

    for (uint64_t round = span->first; round < span->end; round++) {
        if (round - span->first == ROUNDS_TO_LEARN)
            round = span->end - 1;
        branch_at(simulator, insn, goes_on, counted);
        if (compares)
            branch_at(simulator, insn, !ends || round + 1 < rounds, counted);
    }
    if (ends && !(compares && rounds))
        branch_at(simulator, insn, !goes_on, counted);
}

void simulator_run_work(struct simulator *simulator, const struct model_steps *steps,
                        const uint64_t *record, const struct work_span *span, bool counted)
{
    const struct model_settings *settings = simulator->settings;
    uint64_t work = record[span->instr->work];
    bool repeats = span->instr->insn->op->repeats;
    struct model_steps accesses = *steps;

    if (accesses.cache_count && accesses.caches->level == LEVEL_I1) {
        step_slowly(simulator, steps, accesses.caches, accesses.caches->offset, counted);
        accesses.caches++;
        accesses.cache_count--;
    }
    if (!repeats)
        access_lanes(simulator, &accesses, record, work, counted);
    else if (accesses.cache_count)
        access_rounds(simulator, &accesses, record, span, counted);
    if (repeats && settings->branches && settings->convention != CONVENTION_XTRACE)
        predict_rounds(simulator, work, span, counted);
}
