#include "analysis/simulation/simulator.h"

#include "models/conventions.h"

#define RARELY(condition) __builtin_expect(!!(condition), false)

// The instructions of some steps whose fetches have missed I1. Fetches are made ahead of the
// accesses, in a loop of their own, but the last level must see the misses of both in their true
// order.
struct fetch_misses {
    unsigned count, passed_on;
    uint8_t instrs[PATH_MOST_INSTRS];
};

static void note(struct simulator *simulator, uintptr_t entry, bool counted)
{
    struct miss_log *log = simulator->log;

    log->entries[log->count] = entry;
    log->count += counted;
    if (RARELY(log->count >= MISS_LOG_ENTRIES - PATH_MOST_INSTRS))
        simulator->make_room(simulator->user);
}

static void note_cache_miss(struct simulator *simulator, uintptr_t entry, uint64_t address,
                            uint32_t size, bool counted)
{
    note(simulator, entry, counted);
    if (last_level_misses(&simulator->core->last, address, size))
        note(simulator, entry + 1, counted);
}

static inline void fetch(struct first_level *cache, const struct model_steps *steps,
                         struct fetch_misses *missed)
{
    missed->count = missed->passed_on = 0;
    for (const struct fetch_step *step = steps->fetches, *end = step + steps->fetch_count;
         step < end; step++) {
        struct cache_way *way = first_level_guess(cache, step->line);

        if (!RARELY(way->line != step->line))
            way->time = ++cache->time;
        else if (first_level_misses_line(cache, step->line) &&
                 (!missed->count || missed->instrs[missed->count - 1] != step->instr))
            missed->instrs[missed->count++] = step->instr;
    }
}

// Up to and including those of instruction `last`.
static void pass_on_fetches(struct simulator *simulator, const struct model_steps *steps,
                            struct fetch_misses *missed, unsigned last, bool counted)
{
    for (; missed->passed_on < missed->count && missed->instrs[missed->passed_on] <= last;
         missed->passed_on++) {
        const struct xtrace_insn *insn = steps->instrs[missed->instrs[missed->passed_on]].insn;

        note_cache_miss(simulator, miss_entry(insn, MISS_FETCH), insn->address, insn->op->length,
                        counted);
    }
}

// Returns whether it has missed.
static bool access_slowly(struct simulator *simulator, const struct model_steps *steps,
                          const struct access_step *step, uint64_t address,
                          struct fetch_misses *missed, bool counted)
{
    if (!first_level_misses(&simulator->core->data, address, step->size))
        return false;
    pass_on_fetches(simulator, steps, missed, step->instr, counted);
    note_cache_miss(simulator, miss_entry(steps->instrs[step->instr].insn, step->kind), address,
                    step->size, counted);
    return true;
}

static inline void predict(struct simulator *simulator, const struct model_steps *steps,
                           const uint64_t *record, bool counted)
{
    struct predictors *predictors = &simulator->core->predictors;
    struct miss_log *log = simulator->log;
    unsigned history = predictors->history;
    size_t count = log->count;

    for (const struct direction_step *step = steps->directions,
                                     *end = step + steps->direction_count;
         step < end; step++) {
        log->entries[count] = step->miss;
        count += predictors_miss_direction(predictors, &history, step->row, step->taken);
    }
    for (const struct target_step *step = steps->targets, *end = step + steps->target_count;
         step < end; step++) {
        log->entries[count] = miss_entry(step->insn, MISS_TARGET);
        count += predictors_miss_target(predictors, step->insn->address, record[step->word]);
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
    struct first_level *cache = &simulator->core->data;
    struct fetch_misses missed;

    fetch(&simulator->core->instructions, steps, &missed);
    for (const struct access_step *step = steps->accesses, *end = step + steps->access_count;
         step < end; step++) {
        uint64_t address = formula_value(&step->address, record),
                 line = address >> cache->line_bits;
        struct cache_way *way = first_level_guess(cache, line);

        if (RARELY(way->line != line || (address + step->size - 1) >> cache->line_bits != line))
            access_slowly(simulator, steps, step, address, &missed, counted);
        else
            way->time = ++cache->time;
    }
    if (RARELY(missed.count))
        pass_on_fetches(simulator, steps, &missed, PATH_MOST_INSTRS, counted);
    predict(simulator, steps, record, counted);
}

// How many of the next rounds touch no line but the one that a round has just touched at `address`.
static uint64_t rounds_in_line(const struct first_level *cache, uint64_t address, uint32_t size,
                               bool downward)
{
    uint64_t line_size = UINT64_C(1) << cache->line_bits, offset = address % line_size;

    if (offset + size > line_size)
        return 0;
    return (downward ? offset : line_size - offset - size) / size;
}

static void access_rounds(struct simulator *simulator, const struct model_steps *steps,
                          const uint64_t *record, const struct work_span *span, bool counted)
{
    struct fetch_misses none = {0};
    bool downward = record[span->instr->work + 1];

    for (uint64_t round = span->first; round < span->end; round++) {
        uint64_t alike = span->end - round;

        for (const struct access_step *step = steps->accesses;
             step < steps->accesses + steps->access_count; step++) {
            uint64_t address =
                formula_value(&step->address, record) + (downward ? -round : round) * step->size;
            uint64_t in_line =
                rounds_in_line(&simulator->core->data, address, step->size, downward);

            // Two operands can keep throwing each other out. Once both have hit, more rounds on the
            // same lines change nothing.
            if (access_slowly(simulator, steps, step, address, &none, counted))
                in_line = 0;
            alike = in_line < alike ? in_line : alike;
        }
        round += alike;
    }
}

static void access_lanes(struct simulator *simulator, const struct model_steps *steps,
                         const uint64_t *record, uint64_t lanes, bool counted)
{
    struct fetch_misses none = {0};

    for (const struct access_step *step = steps->accesses;
         step < steps->accesses + steps->access_count; step++) {
        if (lanes >> step->lane & 1)
            access_slowly(simulator, steps, step, formula_value(&step->address, record), &none,
                          counted);
    }
}

static void branch_at(struct simulator *simulator, const struct xtrace_insn *insn, bool taken,
                      bool counted)
{
    struct predictors *predictors = &simulator->core->predictors;

    if (predictors_miss_direction(predictors, &predictors->history, predictors_row(insn->address),
                                  taken))
        note(simulator, miss_entry(insn, MISS_DIRECTION), counted);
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
    struct fetch_misses missed;

    fetch(&simulator->core->instructions, steps, &missed);
    pass_on_fetches(simulator, steps, &missed, PATH_MOST_INSTRS, counted);
    if (!repeats)
        access_lanes(simulator, steps, record, work, counted);
    else if (steps->access_count)
        access_rounds(simulator, steps, record, span, counted);
    if (repeats && settings->branches && settings->convention != CONVENTION_XTRACE)
        predict_rounds(simulator, work, span, counted);
}
