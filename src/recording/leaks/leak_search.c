// A first reading of each run builds the flow graph and a hash of each thread. Then the runs are
// read side by side, once for each thread that differs, since they may interleave threads in any
// way.
#include "recording/leaks/leak_search.h"

#include "analysis/wants.h"
#include "recording/leaks/lockstep.h"
#include "util/container.h"
#include "util/hash.h"

#define VISIT_EVENTS (WANTS_INSTRUCTIONS | WANTS_ACCESSES)

struct thread_survey {
    struct visit_maker maker;
    uint64_t hash, visits; // in the present run
    uint64_t first_hash;   // in the first
    bool differs;
};

struct run_survey {
    struct flow_graph graph;
    ARRAY(struct thread_survey) threads;
};

struct supplied_runner {
    struct thread_runner runner;
    const struct run_supply *supply;
    struct open_run *run;
    struct listener listener;
    uint32_t thread;
};

static void digest_visits(struct thread_survey *thread)
{
    ARRAY_FOR_EACH(visit, thread->maker.visits) {
        uint64_t hash = hash_mix(hash_mix(HASH_START, visit->insn->address), visit->next);

        thread->hash = hash_mix(thread->hash, hash_mix(hash, visit->accesses));
    }
    thread->visits += thread->maker.visits.count;
    thread->maker.visits.count = 0;
}

static bool survey_events(void *user, const struct xtrace_thread *thread,
                          const struct xtrace_event *events, size_t count)
{
    struct run_survey *survey = user;

    while (survey->threads.count <= thread->number)
        ARRAY_PUSH(survey->threads, (struct thread_survey){.maker.graph = &survey->graph});
    visit_maker_add(&survey->threads.items[thread->number].maker, events, count);
    digest_visits(&survey->threads.items[thread->number]);
    return true;
}

static bool survey_run(struct run_survey *survey, const struct run_supply *supply, size_t number)
{
    struct listener listener = {survey, VISIT_EVENTS, .events = survey_events};

    ARRAY_FOR_EACH(thread, survey->threads)
        thread->hash = thread->visits = 0;

    struct open_run *run = supply->open(supply->user, number, false, &listener);
    if (!run)
        return false;
    while (supply->advance(run))
        continue;
    ARRAY_FOR_EACH(thread, survey->threads) {
        visit_maker_conclude(&thread->maker);
        digest_visits(thread);
        visit_maker_finish(&thread->maker);
        thread->maker = (struct visit_maker){.graph = &survey->graph};
        if (number == 0)
            thread->first_hash = thread->hash;
        thread->differs |= thread->hash != thread->first_hash;
    }
    return supply->close(run);
}

static bool take_events(void *user, const struct xtrace_thread *thread,
                        const struct xtrace_event *events, size_t count)
{
    struct supplied_runner *supplied = user;

    if (thread->number == supplied->thread)
        visit_maker_add(&supplied->runner.maker, events, count);
    return true;
}

static bool feed(struct thread_runner *runner)
{
    struct supplied_runner *supplied = CONTAINER_OF(runner, struct supplied_runner, runner);

    return supplied->supply->advance(supplied->run);
}

static bool compare_thread(struct leaks *leaks, const struct run_supply *supply,
                           struct flow_graph *graph, uint32_t thread)
{
    struct supplied_runner *all = xcalloc(supply->count, sizeof *all);
    struct thread_runner **runners = xcalloc(supply->count, sizeof(struct thread_runner *));
    bool good = true;

    for (size_t i = 0; good && i < supply->count; i++) {
        all[i] = (struct supplied_runner){
            .runner = {.maker.graph = graph, .feed = feed},
            .supply = supply,
            .listener = {&all[i], VISIT_EVENTS, take_events},
            .thread = thread,
        };
        all[i].run = supply->open(supply->user, i, true, &all[i].listener);
        runners[i] = &all[i].runner;
        good = all[i].run;
    }
    if (good)
        lockstep_compare(runners, supply->count, leaks);
    for (size_t i = 0; i < supply->count && all[i].run; i++) {
        good &= supply->close(all[i].run);
        visit_maker_finish(&all[i].runner.maker);
    }
    free(runners);
    free(all);
    return good;
}

bool leak_search(struct leaks *leaks, const struct run_supply *supply)
{
    struct run_survey survey = {0};
    bool good = true;

    for (size_t run = 0; good && run < supply->count; run++)
        good = survey_run(&survey, supply, run);
    flow_graph_solve(&survey.graph);
    for (size_t thread = 0; good && thread < survey.threads.count; thread++) {
        if (survey.threads.items[thread].differs)
            good = compare_thread(leaks, supply, &survey.graph, thread);
        else
            leaks->compared += survey.threads.items[thread].visits;
    }
    ARRAY_FOR_EACH(leak, leaks->sites)
        leak->comparisons = flow_graph_node(&survey.graph, leak->ip)->comparisons;
    leaks_sort(leaks);
    ARRAY_FINISH(survey.threads);
    flow_graph_finish(&survey.graph);
    return good;
}
