#include "core/core.h"

#include "core/parts.h"
#include "core/sites.h"
#include "core/wants.h"
#include "plugin/registry.h"
#include "report/layout.h"
#include "util/message.h"

// The tallies that agree in each of the first few --by keys. Those that agree in all share counts.
struct combination {
    struct combination *wider; // with one key less
    struct part *part;         // the last key's
    struct map narrower;       // by the next key's part
    struct counts counts;      // empty but for combinations of all keys
};

// Where an instruction's events went last.
struct memo {
    const struct xtrace_thread *thread;
    struct counts *counts;
};

struct core {
    struct report *report;
    struct core_options options;
    ARRAY(void *) states; // one for each counter that has been created
    ARRAY(enum by_key) keys;
    struct combination everything;
    ARRAY(struct combination *) combinations;
    struct part_finder finder;
    struct site_keeper keeper;
    uint32_t wants;
    bool has_retired;
    bool by_code;             // some key depends on the instruction
    ARRAY(struct memo) memos; // by instruction
    ARRAY(bool) executed;     // likewise
};

struct core *core_create(struct report *report, const struct core_options *options)
{
    struct core *core = xcalloc(1, sizeof *core);

    core->report = report;
    core->options = *options;
    site_keeper_init(&core->keeper, &report->counters);
    for (int key = 0; key < BY_KEY_COUNT; key++) {
        if (!report->by[key].present)
            continue;
        ARRAY_PUSH(core->keys, key);
        core->by_code |= key != BY_THREAD && key != BY_PROCESS;
    }
    ARRAY_FOR_EACH(counter, report->counters) {
        void *state;
        const char *complaint = registry_start(*counter, &state);

        if (complaint) {
            message_error("%s: %s", (*counter)->name, complaint);
            core_destroy(core);
            return NULL;
        }
        ARRAY_PUSH(core->states, state);
        core->wants = wants_join(core->wants,
                                 (*counter)->events ? (*counter)->wants & ~XTRACE_WANTS_SUMS : 0);
    }
    return core;
}

static struct combination *narrow(struct core *core, struct combination *wider, struct part *part)
{
    struct combination *combination = map_get(&wider->narrower, (uintptr_t)part);

    if (!combination) {
        combination = xcalloc(1, sizeof *combination);
        combination->wider = wider;
        combination->part = part;
        map_put(&wider->narrower, (uintptr_t)part, combination);
        ARRAY_PUSH(core->combinations, combination);
    }
    return combination;
}

// With one key or none there is nothing to combine, and the report's own counts serve.
static struct counts *counts_for(struct core *core, const struct xtrace_tally *tally)
{
    struct combination *combination = &core->everything;

    if (!core->keys.count)
        return &core->report->total;
    ARRAY_FOR_EACH(key, core->keys) {
        struct part *part = part_finder_find(&core->finder, core->report, *key, tally);

        if (core->keys.count == 1)
            return &part->counts;
        combination = narrow(core, combination, part);
    }
    if (!combination->counts.sheets)
        counts_init(&combination->counts, &core->report->counters);
    return &combination->counts;
}

void core_sum(struct core *core, const struct xtrace_tally *tally, bool stepped)
{
    struct counts *counts = counts_for(core, tally);
    struct site *site = NULL;

    if (core->options.sites)
        site = site_keeper_begin(&core->keeper, core->report, tally, counts);
    counts->instructions += tally->executions;
    core->report->stepped += stepped ? tally->executions : 0;
    for (size_t i = 0; i < counts->sheet_count; i++) {
        const struct xtrace_counter *counter = core->report->counters.items[i];

        if (counter->tally)
            counter->tally(core->states.items[i], counts->sheets[i], tally);
    }
    if (site)
        site_keeper_end(&core->keeper, site, counts);
}

static bool is_first_execution(struct core *core, const struct xtrace_insn *insn)
{
    while (core->executed.count <= insn->number)
        ARRAY_PUSH(core->executed, false);

    bool first = !core->executed.items[insn->number];
    core->executed.items[insn->number] = true;
    return first;
}

void core_tally(struct core *core, const struct xtrace_tally *tally, bool stepped)
{
    struct xtrace_tally counted = *tally;

    if (!(tally->executions || tally->rounds || tally->idle || tally->lanes))
        return;
    if (core->options.filter && !code_filter_accepts(core->options.filter, tally->insn))
        return;
    if (core->options.rep_each && tally->insn->op->repeats)
        counted.executions = tally->rounds + tally->idle;
    counted.firsts = counted.executions && is_first_execution(core, tally->insn);
    if (tally->insn->op->undecoded)
        core->report->undecoded += counted.executions;
    core_sum(core, &counted, stepped);
}

bool core_takes_sums(const struct core *core)
{
    ARRAY_FOR_EACH(counter, core->report->counters) {
        if ((*counter)->tally && !((*counter)->wants & XTRACE_WANTS_SUMS))
            return false;
    }
    return !core->by_code && !core->options.sites &&
           !(core->options.filter && code_filter_is_set(core->options.filter));
}

bool core_keeps_records(const struct core *core)
{
    ARRAY_FOR_EACH(counter, core->report->counters) {
        if (counter_plugin_name(*counter))
            return true;
    }
    return core->options.sites;
}

void core_retire(struct core *core, const struct xtrace_insn *insn)
{
    if (!core->has_retired && counts_sheet(&core->report->total, "regcount"))
        message_note("the program has replaced too much code to remember; an instruction that "
                     "comes back counts again in regcount's static_reads and static_writes");
    core->has_retired = true;
    if (insn->number < core->executed.count)
        core->executed.items[insn->number] = false;
}

const struct core_options *core_options(const struct core *core)
{
    return &core->options;
}

uint32_t core_wants(const struct core *core)
{
    return core->by_code ? core->wants & ~XTRACE_WANTS_NEW_LINES : core->wants;
}

static struct counts *counts_for_event(struct core *core, const struct xtrace_thread *thread,
                                       const struct xtrace_insn *insn)
{
    if (!insn)
        return &core->report->total;
    while (core->memos.count <= insn->number)
        ARRAY_PUSH(core->memos, (struct memo){0});

    struct memo *memo = &core->memos.items[insn->number];
    if (memo->thread != thread)
        *memo = (struct memo){
            thread, counts_for(core, &(struct xtrace_tally){.insn = insn, .thread = thread})};
    return memo->counts;
}

static void deliver(const struct core *core, struct counts *counts,
                    const struct xtrace_thread *thread, const struct xtrace_event *events,
                    size_t count)
{
    for (size_t i = 0; i < counts->sheet_count; i++) {
        const struct xtrace_counter *counter = core->report->counters.items[i];

        if (counter->events)
            counter->events(core->states.items[i], counts->sheets[i], thread, events, count);
    }
}

// Each instruction's events go apart, to see what they add to its site.
static void deliver_by_site(struct core *core, const struct xtrace_thread *thread,
                            const struct xtrace_event *events, size_t count)
{
    for (size_t first = 0, end = 1; first < count; first = end++) {
        struct xtrace_tally place = {.insn = events[first].insn};
        struct counts *counts = counts_for_event(core, thread, place.insn);
        struct site *site =
            place.insn ? site_keeper_begin(&core->keeper, core->report, &place, counts) : NULL;

        while (end < count && events[end].insn == place.insn)
            end++;
        deliver(core, counts, thread, events + first, end - first);
        if (site)
            site_keeper_end(&core->keeper, site, counts);
    }
}

void core_events(struct core *core, const struct xtrace_thread *thread,
                 const struct xtrace_event *events, size_t count)
{
    if (!core->wants || (count == 1 && !(core->wants & XTRACE_WANTS(events->kind))))
        return;
    if (core->options.sites) {
        deliver_by_site(core, thread, events, count);
        return;
    }
    if (!core->by_code) {
        deliver(core, counts_for(core, &(struct xtrace_tally){.thread = thread}), thread, events,
                count);
        return;
    }
    for (size_t first = 0, end = 1; first < count; first = end++) {
        struct counts *counts = counts_for_event(core, thread, events[first].insn);

        while (end < count && counts_for_event(core, thread, events[end].insn) == counts)
            end++;
        deliver(core, counts, thread, events + first, end - first);
    }
}

static void finish_sheets(const struct core *core, struct counts *counts)
{
    for (size_t i = 0; i < counts->sheet_count; i++) {
        const struct xtrace_counter *counter = core->report->counters.items[i];

        if (counter->finish)
            counter->finish(core->states.items[i], counts->sheets[i]);
    }
}

void core_conclude(struct core *core)
{
    struct report *report = core->report;

    ARRAY_FOR_EACH(narrowest, core->combinations) {
        if (!(*narrowest)->counts.sheets)
            continue;
        for (struct combination *at = *narrowest; at->part; at = at->wider)
            counts_add(&at->part->counts, &(*narrowest)->counts);
    }
    ARRAY_FOR_EACH(key, core->keys) {
        ARRAY_FOR_EACH(part, report->by[*key].parts) {
            if (key == core->keys.items)
                counts_add(&report->total, &(*part)->counts);
            finish_sheets(core, &(*part)->counts);
        }
    }
    finish_sheets(core, &report->total);
    part_finder_name_programs(&core->finder);
    report_sort(report);
}

void core_destroy(struct core *core)
{
    if (!core)
        return;
    for (size_t i = 0; i < core->states.count; i++) {
        if (core->report->counters.items[i]->destroy)
            core->report->counters.items[i]->destroy(core->states.items[i]);
    }
    ARRAY_FOR_EACH(combination, core->combinations) {
        map_finish(&(*combination)->narrower);
        counts_finish(&(*combination)->counts);
        free(*combination);
    }
    map_finish(&core->everything.narrower);
    part_finder_finish(&core->finder);
    site_keeper_finish(&core->keeper);
    ARRAY_FINISH(core->combinations);
    ARRAY_FINISH(core->keys);
    ARRAY_FINISH(core->memos);
    ARRAY_FINISH(core->executed);
    ARRAY_FINISH(core->states);
    free(core);
}
