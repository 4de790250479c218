// A thread that stops at any instruction of translated code settles to a state that the step
// engine passes through too, and goes on from there to the same end.
#include <stdlib.h>
#include <string.h>

#include "../unit.h"
#include "engine/cache/runtime/cache.h"
#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/translate/budget.h"
#include "engine/cache/translate/state_map.h"
#include "engine/code/virtual_time.h"
#include "filter_digest.h"
#include "subject.h"

enum { MOST_STATES = 32, ARITHMETIC_FLAGS = 0x8d5, MESON_SKIP = 77 };

// The states that the step engine passes through, and the instruction that comes after each.
struct reference {
    size_t count;
    struct state states[MOST_STATES];
    const struct shape *next[MOST_STATES];
};

enum warmth { COLD_ANSWERED, COLD_TRAPPING, LINKED, HOT, WARMTHS };

// Each is tried on a few snippets, unless others are asked for.
static const struct inline_filter {
    char letter;
    void (*change_sink)(struct sink *sink);
    const char *snippets;
    enum warmth coldest;
} filters[] = {
    {'s', digest_take_spans, "spans_*", COLD_ANSWERED},
    {'c', digest_take_call_sums, "sums_*", LINKED},
    {'r', digest_take_bare_records, "call*", COLD_ANSWERED},
};

static const char *const warmth_names[WARMTHS] = {"cold", "cold with no answers", "linked", "hot"};
static enum detail detail;
static bool has_budget, is_budget_endless, with_models;
static const struct inline_filter *filter; // or NULL
static struct subject subject;
static struct reference reference;
static unsigned hot_paths, overflowing_stubs;

static void run_to_end(bool use_cache)
{
    while (!subject.ended)
        subject_resume(&subject, use_cache);
}

static void record_reference(const struct snippet *snippet)
{
    // Each run starts with the vector registers that the last one left.
    subject_rewind(&subject, snippet);
    run_to_end(false);
    subject_take_state(&subject, reference.states);

    subject_rewind(&subject, snippet);
    for (reference.count = 0;; subject_resume(&subject, false)) {
        struct thread *thread = subject.thread;

        assert_true(reference.count < MOST_STATES);
        reference.next[reference.count] =
            code_shape(space_fetch(thread->process->space, thread->regs.rip));
        subject_take_state(&subject, &reference.states[reference.count++]);
        if (subject.ended)
            break;
    }
}

static bool flags_are_dead(size_t index)
{
    for (; index < reference.count; index++) {
        const struct shape *shape = reference.next[index];

        if (shape->reads_flags || shape->may_fault)
            return false;
        if (shape->replaces_flags)
            return true;
    }
    return false;
}

// There a CPU may show the flags of the last round of `cmps` or `scas`, or the old ones.
static bool is_between_rounds(size_t index)
{
    return index && reference.next[index]->kind == SHAPE_REPEAT &&
           reference.states[index].regs.rip == reference.states[index - 1].regs.rip;
}

// How many rounds or lanes make a step is up to the CPU, which may stop where it did not before.
static bool is_within_step(const struct state *state, size_t index)
{
    const struct state *from = &reference.states[index], *to = from + 1;

    return index + 1 < reference.count && state->regs.rip == from->regs.rip &&
           state->digest.progress.instructions == from->digest.progress.instructions &&
           state->digest.progress.work > from->digest.progress.work &&
           state->digest.progress.work < to->digest.progress.work;
}

// NULL if the subject is in that state of the reference.
static const char *difference(const struct state *state, size_t index)
{
    const struct state *expected = &reference.states[index];
    struct user_regs_struct regs = state->regs;
    uint64_t free_flags = flags_are_dead(index) || is_between_rounds(index) ? ARITHMETIC_FLAGS : 0;

    if (state->regs.rip != expected->regs.rip)
        return "rip";
    if ((state->regs.eflags ^ expected->regs.eflags) & ~free_flags)
        return "flags";
    regs.eflags = expected->regs.eflags;
    if (memcmp(&regs, &expected->regs, sizeof regs) != 0)
        return "registers";
    if (memcmp(&state->vectors, &expected->vectors, sizeof state->vectors) != 0)
        return "vector registers";
    if (memcmp(state->image, expected->image, sizeof state->image) != 0)
        return "memory";
    if (has_budget && state->virtual_time != expected->virtual_time)
        return "virtual time";
    if (state->digest.tallies != expected->digest.tallies)
        return "tallies";
    return state->digest.records != expected->digest.records ? "path records, or models" : NULL;
}

static const char *compare_with_reference(void)
{
    static struct state state;
    const char *wrong = "the count of instructions, rounds or lanes";

    subject_take_state(&subject, &state);
    // Two states can be equally far on: a gather may change its registers and fault at once.
    for (size_t i = subject.ended ? reference.count - 1 : 0; wrong && i < reference.count; i++) {
        if (is_within_step(&state, i))
            return NULL;
        if (!memcmp(&state.digest.progress, &reference.states[i].digest.progress,
                    sizeof state.digest.progress))
            wrong = difference(&state, i);
    }
    return wrong;
}

static void empty_cache(void)
{
    struct cache *cache = subject.thread->process->space->cache;

    assert_true(!cache || cache_flush(cache));
    // Both vendors' ways of checking a target take turns.
    if (cache)
        cache->translator.has_fast_loop = !cache->translator.has_fast_loop;
}

static void warm_up(const struct snippet *snippet)
{
    static struct state unused;

    for (int run = 0; run < 2; run++) {
        subject_rewind(&subject, snippet);
        run_to_end(true);
        subject_take_state(&subject, &unused);
    }
}

static void count_overflowing_stubs(void)
{
    const struct cache *cache = subject.thread->process->space->cache;

    MAP_FOR_EACH(entry, &cache->translator.fragments)
        overflowing_stubs += ((const struct fragment *)entry->value)->lookup_stub_overflows;
}

// The time goes with the square of a snippet's length. So a run that has a seed for samples stops
// at every third place only, from one that the seed picks.
static unsigned next_place(unsigned instructions)
{
    const char *seed = getenv("XTRACE_SLOW_SAMPLE");

    if (!seed || !*seed)
        return instructions + 1;
    return instructions ? instructions + 3 : 1 + (unsigned char)seed[strlen(seed) - 1] % 3U;
}

static void stop_everywhere(const struct snippet *snippet, enum warmth warmth)
{
    empty_cache();
    if (warmth == HOT)
        hot_paths += subject_make_hot(&subject, snippet);
    if (warmth >= LINKED)
        warm_up(snippet);
    for (unsigned instructions = 0, ended = false; !ended;
         instructions = next_place(instructions)) {
        if (warmth < LINKED)
            empty_cache();
        subject_rewind(&subject, snippet);
        subject_run_translated(&subject, instructions, warmth != COLD_TRAPPING);
        ended = subject.ended;

        const char *wrong = compare_with_reference(), *when = "there";
        if (!wrong) {
            run_to_end(true);
            wrong = compare_with_reference();
            when = "at the end";
        }
        if (wrong)
            fail_msg("%s, %s, stopped after %u translated instructions: wrong %s: %s",
                     snippet->name, warmth_names[warmth], instructions, when, wrong);
    }
}

// The cache must give up before the budget is gone, and at an exact state.
static void run_out_everywhere(const struct snippet *snippet)
{
    struct budget *budget = &subject.thread->budget;

    for (int64_t left = BUDGET_MARGIN; left < BUDGET_MARGIN + MOST_STATES; left++) {
        subject_rewind(&subject, snippet);
        *budget = (struct budget){.end = thread_virtual_time(subject.thread) + left, .left = left};
        while (!subject.ended && !budget->is_low && budget->left >= BUDGET_MARGIN)
            subject_resume(&subject, true);

        const char *wrong = budget->left > 0 ? compare_with_reference() : "budget";

        if (wrong)
            fail_msg("%s, with a budget of %ld: wrong %s", snippet->name, left, wrong);
    }
}

static void settles_everywhere(void **state)
{
    const struct snippet *snippet = *state;

    if ((snippet->needs == BUDGET && !has_budget) || (snippet->needs == FILTER && !filter) ||
        (snippet->needs == AVX2 && !__builtin_cpu_supports("avx2")) ||
        (snippet->needs == AVX512 && !__builtin_cpu_supports("avx512vl")))
        skip();
    record_reference(snippet);
    for (enum warmth warmth = filter ? filter->coldest : 0; warmth < WARMTHS; warmth++) {
        if (!has_budget || (warmth == COLD_ANSWERED && !is_budget_endless) || warmth == HOT)
            stop_everywhere(snippet, warmth);
        if (has_budget && !is_budget_endless && warmth >= LINKED)
            run_out_everywhere(snippet);
    }
    count_overflowing_stubs();
}

static void every_kind_of_state_was_met(void **state)
{
    const unsigned of_values = 1U << STATE_RAN;
    const unsigned of_models = 1U << STATE_MODELLING | 1U << STATE_CHECKING;
    const unsigned of_filters = 1U << STATE_FILTERING;

    (void)state;
    assert_int_equal(subject.states_met,
                     ((1U << STATE_KINDS) - 1) & ~of_models & ~of_values & ~of_filters);

    assert_true(hot_paths > 0);
    assert_true(overflowing_stubs > 0);
}

static int start_subject(void **state)
{
    (void)state;
    if (!subject_init(&subject, detail,
                      is_budget_endless ? ENDLESS_BUDGET
                      : has_budget      ? INT32_MAX
                                        : 0,
                      with_models))
        exit(MESON_SKIP);
    if (filter)
        filter->change_sink(&subject.sink);
    return 0;
}

static int end_subject(void **state)
{
    (void)state;
    subject_finish(&subject);
    return 0;
}

// The first argument is the level of detail: instructions remember their probes for a process's
// life. A `b` after it gives the run a budget and an `e` an endless one; after level 1, an `m` puts
// the models inline, and the letter of one of the `filters` turns that on. A second is a pattern,
// such as '*gather*', that picks the snippets.
int main(int argc, char **argv)
{
    ARRAY(struct CMUnitTest) tests = {0};

    detail = argc > 1 ? strtol(argv[1], NULL, 10) : DETAIL_TALLIES;
    is_budget_endless = argc > 1 && strchr(argv[1], 'e');
    has_budget = is_budget_endless || (argc > 1 && strchr(argv[1], 'b'));
    with_models = argc > 1 && strchr(argv[1], 'm');
    for (size_t i = 0; argc > 1 && i < COUNT_OF(filters); i++)
        filter = strchr(argv[1], filters[i].letter) ? &filters[i] : filter;
    if (filter && filter->letter == 's' && !__builtin_cpu_supports("bmi2"))
        return MESON_SKIP;
    if (argc > 2 || with_models || filter)
        cmocka_set_test_filter(argc > 2 ? argv[2] : filter ? filter->snippets : "models_*");
    test_inventory.paths.has_values = argc > 1 && strchr(argv[1], 'v');

    for (const struct snippet *snippet = snippets; snippet->name; snippet++)
        ARRAY_PUSH(tests, (struct CMUnitTest){.name = snippet->name,
                                              .test_func = settles_everywhere,
                                              .initial_state = (void *)snippet});
    if (detail == DETAIL_PROBES && !has_budget && !with_models &&
        !filter) // which both counts and records
        ARRAY_PUSH(tests, (struct CMUnitTest)cmocka_unit_test(every_kind_of_state_was_met));

    int failed =
        _cmocka_run_group_tests("settle", tests.items, tests.count, start_subject, end_subject);
    ARRAY_FINISH(tests);
    return failed;
}
