#include "analysis/dispatcher.h"

#include "analysis/event_sieve.h"
#include "analysis/parts.h"
#include "analysis/places/unnamed.h"
#include "analysis/sites.h"
#include "analysis/wants.h"
#include "counters/plugins/registry.h"
#include "symbols/generated/generated_names.h"
#include "tables/plugin_layout.h"
#include "util/message.h"

// The tallies that agree in each of the first few --by keys. Those that agree in all share counts.
struct combination {
    struct combination *wider; // with one key less
    struct part *part;         // the last key's
    struct map narrower;       // by the next key's part
    struct counts counts;      // empty but for combinations of all keys
};

struct account {
    uint64_t number; // no other has had it
    struct combination everything;
    ARRAY(struct combination *) combinations;
    uint64_t stepped, undecoded;
};

// Where an instruction's events went last.
struct sheet_memo {
    const struct xtrace_thread *thread;
    uint64_t account; // its number
    struct counts *counts;
};

struct dispatcher {
    struct report *report;
    struct dispatcher_options options;
    ARRAY(void *) states; // one for each counter that has been created
    ARRAY(enum by_key) keys;
    struct account whole;    // for what goes to no other
    struct account *account; // in use
    uint64_t accounts_opened;
    bool has_dropped; // some account was closed with no row
    struct part_finder finder;
    struct site_keeper keeper;
    struct unnamed unnamed;
    struct map early; // a thread, by each instruction that had to be counted before it had a name
    headline_list metered; // the call tree's columns
    uint64_t *growth;      // of each
    uint32_t wants;
    bool wants_stacks;
    struct event_sieve *sieve;
    bool has_retired;
    bool by_name;                   // some key depends on the name of its function
    bool by_code;                   // some key depends on the instruction
    ARRAY(struct sheet_memo) memos; // by instruction
    ARRAY(bool) executed;           // likewise
};

struct dispatcher *dispatcher_create(struct report *report,
                                     const struct dispatcher_options *options)
{
    struct dispatcher *dispatcher = xcalloc(1, sizeof *dispatcher);

    dispatcher->report = report;
    dispatcher->options = *options;
    dispatcher->account = &dispatcher->whole;
    dispatcher->finder.inlined = options->inlined;
    site_keeper_init(&dispatcher->keeper, &report->counters);
    if (report->calls.columns.count)
        dispatcher->metered = headlines_of(&report->counters, true);
    dispatcher->growth = xcalloc(dispatcher->metered.count, sizeof *dispatcher->growth);
    for (int key = 0; key < BY_KEY_COUNT; key++) {
        if (!report->by[key].present || key == BY_REGION)
            continue;
        ARRAY_PUSH(dispatcher->keys, key);
        dispatcher->by_name |= key == BY_FUNCTION || key == BY_LINE;
        dispatcher->by_code |= key < BY_THREAD;
    }
    ARRAY_FOR_EACH(counter, report->counters) {
        void *state;
        const char *complaint = registry_start(*counter, &state);

        if (complaint) {
            message_error("%s: %s", (*counter)->name, complaint);
            dispatcher_destroy(dispatcher);
            return NULL;
        }
        ARRAY_PUSH(dispatcher->states,
                   counter_is_model(*counter) ? &dispatcher->options.models : state);
        dispatcher->wants = wants_join(
            dispatcher->wants, (*counter)->events
                                   ? (*counter)->wants & ~(XTRACE_WANTS_SUMS | XTRACE_WANTS_STACKS)
                                   : 0);
        dispatcher->wants_stacks |= (*counter)->wants & XTRACE_WANTS_STACKS;
    }
    return dispatcher;
}

static struct combination *narrow(struct dispatcher *dispatcher, struct combination *wider,
                                  struct part *part)
{
    struct combination *combination = map_get(&wider->narrower, (uintptr_t)part);

    if (!combination) {
        combination = xcalloc(1, sizeof *combination);
        combination->wider = wider;
        combination->part = part;
        map_put(&wider->narrower, (uintptr_t)part, combination);
        ARRAY_PUSH(dispatcher->account->combinations, combination);
    }
    return combination;
}

// For figures that cannot wait until generated code has its name.
static void note_if_early(struct dispatcher *dispatcher, const struct xtrace_tally *tally)
{
    if (dispatcher->by_name && tally_lacks_name(tally))
        map_put(&dispatcher->early, (uintptr_t)tally->insn, (void *)tally->thread);
}

// With one key or none there is nothing to combine, and the report's own counts serve.
static struct counts *counts_for(struct dispatcher *dispatcher, const struct xtrace_tally *tally)
{
    struct combination *combination = &dispatcher->account->everything;
    bool is_final = dispatcher->account == &dispatcher->whole;

    if (!dispatcher->keys.count && is_final)
        return &dispatcher->report->total;
    ARRAY_FOR_EACH(key, dispatcher->keys) {
        struct part *part = part_finder_find(&dispatcher->finder, dispatcher->report, *key, tally);

        if (dispatcher->keys.count == 1 && is_final)
            return &part->counts;
        combination = narrow(dispatcher, combination, part);
    }
    if (!combination->counts.sheets)
        counts_init(&combination->counts, &dispatcher->report->counters);
    return &combination->counts;
}

// Call it with a `sign` of -1 before the counters add to `counts`, and with 1 afterwards.
static void meter(const struct dispatcher *dispatcher, const struct counts *counts, int sign)
{
    for (size_t i = 0; i < dispatcher->metered.count; i++)
        dispatcher->growth[i] += sign * counts_headline(counts, &dispatcher->metered.items[i]);
}

void dispatcher_take_growth(struct dispatcher *dispatcher, uint64_t *costs)
{
    for (size_t i = 0; i < dispatcher->metered.count; i++) {
        costs[i] += dispatcher->growth[i];
        dispatcher->growth[i] = 0;
    }
}

void dispatcher_site_call(void *user, const struct xtrace_insn *site, struct code_place callee,
                          const struct xtrace_insn *callee_insn, uint64_t calls,
                          const uint64_t *inclusive)
{
    struct dispatcher *dispatcher = user;

    site_keeper_add_call(&dispatcher->keeper, dispatcher->report, site, callee, callee_insn, calls,
                         inclusive);
}

void dispatcher_use_sieve(struct dispatcher *dispatcher, struct event_sieve *sieve)
{
    dispatcher->sieve = sieve;
}

struct report *dispatcher_report(const struct dispatcher *dispatcher)
{
    return dispatcher->report;
}

void dispatcher_sum(struct dispatcher *dispatcher, const struct xtrace_tally *tally, bool stepped)
{
    struct counts *counts = counts_for(dispatcher, tally);
    struct site *site = NULL;

    if (dispatcher->options.sites)
        site = site_keeper_begin(&dispatcher->keeper, dispatcher->report, tally, counts);
    counts->instructions += tally->executions;
    dispatcher->account->stepped += stepped ? tally->executions : 0;
    meter(dispatcher, counts, -1);
    for (size_t i = 0; i < counts->sheet_count; i++) {
        const struct xtrace_counter *counter = dispatcher->report->counters.items[i];

        if (counter->tally)
            counter->tally(dispatcher->states.items[i], counts->sheets[i], tally);
    }
    meter(dispatcher, counts, 1);
    if (site)
        site_keeper_end(&dispatcher->keeper, site, counts);
}

void dispatcher_misses(struct dispatcher *dispatcher, const struct xtrace_thread *thread,
                       const struct xtrace_insn *insn, const struct misses *misses)
{
    if (dispatcher->options.filter && !code_filter_accepts(dispatcher->options.filter, insn))
        return;

    struct xtrace_tally place = {.insn = insn, .thread = thread};
    struct counts *counts = counts_for(dispatcher, &place);
    struct site *site = NULL;

    note_if_early(dispatcher, &place);
    if (dispatcher->options.sites)
        site = site_keeper_begin(&dispatcher->keeper, dispatcher->report, &place, counts);
    meter(dispatcher, counts, -1);
    for (size_t i = 0; i < counts->sheet_count; i++)
        model_counter_add_misses(dispatcher->report->counters.items[i], counts->sheets[i], misses);
    meter(dispatcher, counts, 1);
    if (site)
        site_keeper_end(&dispatcher->keeper, site, counts);
}

static bool is_first_execution(struct dispatcher *dispatcher, const struct xtrace_insn *insn)
{
    while (dispatcher->executed.count <= insn->number)
        ARRAY_PUSH(dispatcher->executed, false);

    bool first = !dispatcher->executed.items[insn->number];
    dispatcher->executed.items[insn->number] = true;
    return first;
}

static void take_tally(void *dispatcher, const struct xtrace_tally *tally, bool stepped)
{
    dispatcher_sum(dispatcher, tally, stepped);
}

void dispatcher_tally(struct dispatcher *dispatcher, const struct xtrace_tally *tally, bool stepped)
{
    struct xtrace_tally counted = *tally;

    if (!(tally->executions || tally->rounds || tally->idle || tally->lanes ||
          tally->active_lanes || tally->empty_masks))
        return;
    if (dispatcher->options.filter && !code_filter_accepts(dispatcher->options.filter, tally->insn))
        return;
    if (dispatcher->options.rep_each && tally->insn->op->repeats)
        counted.executions = tally->rounds + tally->idle;
    counted.firsts = counted.executions && is_first_execution(dispatcher, tally->insn);
    if (tally->insn->op->undecoded)
        dispatcher->account->undecoded += counted.executions;
    if (dispatcher->metered.count || dispatcher->wants_stacks ||
        dispatcher->report->by[BY_WINDOW].present ||
        dispatcher->account != &dispatcher->whole) // these cannot wait
        note_if_early(dispatcher, tally);
    else if (dispatcher->by_name && unnamed_keep(&dispatcher->unnamed, &counted, stepped))
        return;
    dispatcher_sum(dispatcher, &counted, stepped);
}

bool dispatcher_takes_sums(const struct dispatcher *dispatcher)
{
    ARRAY_FOR_EACH(counter, dispatcher->report->counters) {
        if ((*counter)->tally && !((*counter)->wants & XTRACE_WANTS_SUMS))
            return false;
    }
    return !dispatcher->by_code && !dispatcher->options.sites &&
           !(dispatcher->options.filter && code_filter_is_set(dispatcher->options.filter));
}

// The names of generated code belong to a process.
bool dispatcher_ignores_threads(const struct dispatcher *dispatcher)
{
    return !dispatcher->report->by[BY_THREAD].present &&
           !dispatcher->report->by[BY_PROCESS].present && !dispatcher_keeps_insns(dispatcher) &&
           dispatcher_takes_sums(dispatcher);
}

bool dispatcher_keeps_insns(const struct dispatcher *dispatcher)
{
    ARRAY_FOR_EACH(counter, dispatcher->report->counters) {
        if (counter_plugin_name(*counter))
            return true;
    }
    return dispatcher->options.sites;
}

bool dispatcher_names_code(const struct dispatcher *dispatcher)
{
    return dispatcher->by_name || dispatcher->options.sites;
}

void dispatcher_retire(struct dispatcher *dispatcher, const struct xtrace_insn *insn)
{
    if (!dispatcher->has_retired && counts_sheet(&dispatcher->report->total, "regcount"))
        message_note("the program has replaced too much code to remember; an instruction that "
                     "comes back counts again in regcount's static_reads and static_writes");
    dispatcher->has_retired = true;
    unnamed_release(&dispatcher->unnamed, insn->number, take_tally, dispatcher);
    generated_names_forget(insn);
    if (insn->number < dispatcher->executed.count)
        dispatcher->executed.items[insn->number] = false;
}

const struct dispatcher_options *dispatcher_options(const struct dispatcher *dispatcher)
{
    return &dispatcher->options;
}

uint32_t dispatcher_wants(const struct dispatcher *dispatcher)
{
    return dispatcher->by_code || dispatcher->metered.count || dispatcher->wants_stacks
               ? dispatcher->wants & ~XTRACE_WANTS_NEW_LINES
               : dispatcher->wants;
}

bool dispatcher_wants_stacks(const struct dispatcher *dispatcher)
{
    return dispatcher->wants_stacks;
}

static struct counts *counts_for_event(struct dispatcher *dispatcher,
                                       const struct xtrace_thread *thread,
                                       const struct xtrace_insn *insn)
{
    if (!insn)
        return &dispatcher->report->total;
    while (dispatcher->memos.count <= insn->number)
        ARRAY_PUSH(dispatcher->memos, (struct sheet_memo){0});

    struct sheet_memo *memo = &dispatcher->memos.items[insn->number];
    if (memo->thread == thread && memo->account == dispatcher->account->number)
        return memo->counts;

    struct xtrace_tally place = {.insn = insn, .thread = thread};
    note_if_early(dispatcher, &place);
    *memo =
        (struct sheet_memo){thread, dispatcher->account->number, counts_for(dispatcher, &place)};
    return memo->counts;
}

// Sifting takes time, and our own counters pass over what is no use to them.
static uint32_t kinds_for(const struct xtrace_counter *counter)
{
    return counter->wants | (counter_plugin_name(counter) ? 0 : WANTS_FIRST_KINDS);
}

static void deliver(const struct dispatcher *dispatcher, struct counts *counts,
                    const struct xtrace_thread *thread, const struct xtrace_event *events,
                    size_t count)
{
    meter(dispatcher, counts, -1);
    for (size_t i = 0; i < counts->sheet_count; i++) {
        const struct xtrace_counter *counter = dispatcher->report->counters.items[i];

        struct event_span own =
            counter->events ? event_sieve_pass(dispatcher->sieve, kinds_for(counter), events, count)
                            : (struct event_span){0};

        if (own.count)
            counter->events(dispatcher->states.items[i], counts->sheets[i], thread, own.events,
                            own.count);
    }
    meter(dispatcher, counts, 1);
}

// Delivers each instruction's events separately, to see what they add to its site.
static void deliver_by_site(struct dispatcher *dispatcher, const struct xtrace_thread *thread,
                            const struct xtrace_event *events, size_t count)
{
    for (size_t first = 0, end = 1; first < count; first = end++) {
        struct xtrace_tally place = {.insn = events[first].insn, .thread = thread};
        struct counts *counts = counts_for_event(dispatcher, thread, place.insn);
        struct site *site =
            place.insn ? site_keeper_begin(&dispatcher->keeper, dispatcher->report, &place, counts)
                       : NULL;

        while (end < count && events[end].insn == place.insn)
            end++;
        deliver(dispatcher, counts, thread, events + first, end - first);
        if (site)
            site_keeper_end(&dispatcher->keeper, site, counts);
    }
}

void dispatcher_events(struct dispatcher *dispatcher, const struct xtrace_thread *thread,
                       const struct xtrace_event *events, size_t count)
{
    if (!dispatcher->wants || (count == 1 && !(dispatcher->wants & XTRACE_WANTS(events->kind))))
        return;
    if (dispatcher->options.sites) {
        deliver_by_site(dispatcher, thread, events, count);
        return;
    }
    if (!dispatcher->by_code) {
        deliver(dispatcher, counts_for(dispatcher, &(struct xtrace_tally){.thread = thread}),
                thread, events, count);
        return;
    }
    for (size_t first = 0, end = 1; first < count; first = end++) {
        struct counts *counts = counts_for_event(dispatcher, thread, events[first].insn);

        while (end < count && counts_for_event(dispatcher, thread, events[end].insn) == counts)
            end++;
        deliver(dispatcher, counts, thread, events + first, end - first);
    }
}

void dispatcher_pass_edge(struct dispatcher *dispatcher, uint64_t position)
{
    dispatcher->finder.stretch = position;
    dispatcher->memos.count = 0;
}

struct account *dispatcher_open_account(struct dispatcher *dispatcher)
{
    return xmemdup(&(struct account){.number = ++dispatcher->accounts_opened},
                   sizeof(struct account));
}

void dispatcher_use_account(struct dispatcher *dispatcher, struct account *account)
{
    dispatcher->account = account;
}

// Adds the account's counts to the parts of the other keys, and to `region` unless that is NULL.
static void pay_out(const struct dispatcher *dispatcher, const struct account *account,
                    struct part *region)
{
    struct report *report = dispatcher->report;

    report->stepped += account->stepped;
    report->undecoded += account->undecoded;
    if (account->everything.counts.sheets) {
        counts_add(&report->total, &account->everything.counts);
        if (region)
            counts_add(&region->counts, &account->everything.counts);
    }
    ARRAY_FOR_EACH(narrowest, account->combinations) {
        if (!(*narrowest)->counts.sheets)
            continue;
        for (struct combination *at = *narrowest; at->part; at = at->wider)
            counts_add(&at->part->counts, &(*narrowest)->counts);
        if (region)
            counts_add(&region->counts, &(*narrowest)->counts);
    }
}

static void finish_account(struct account *account)
{
    ARRAY_FOR_EACH(combination, account->combinations) {
        map_finish(&(*combination)->narrower);
        counts_finish(&(*combination)->counts);
        free(*combination);
    }
    ARRAY_FINISH(account->combinations);
    map_finish(&account->everything.narrower);
    counts_finish(&account->everything.counts);
}

void dispatcher_close_account(struct dispatcher *dispatcher, struct account *account,
                              const char *row, uint64_t entries)
{
    struct report *report = dispatcher->report;
    struct part *region =
        row && report->by[BY_REGION].present ? report_part(report, BY_REGION, row, "") : NULL;

    if (region)
        region->counts.entries += entries;
    if (row)
        pay_out(dispatcher, account, region);
    dispatcher->has_dropped |= !row;
    dispatcher->account = &dispatcher->whole;
    finish_account(account);
    free(account);
}

static void finish_sheets(const struct dispatcher *dispatcher, struct counts *counts)
{
    for (size_t i = 0; i < counts->sheet_count; i++) {
        const struct xtrace_counter *counter = dispatcher->report->counters.items[i];

        if (counter->finish)
            counter->finish(dispatcher->states.items[i], counts->sheets[i]);
    }
}

static void take_late_names(struct dispatcher *dispatcher)
{
    unnamed_release_all(&dispatcher->unnamed, take_tally, dispatcher);
    site_keeper_name_generated(&dispatcher->keeper);
    MAP_FOR_EACH(entry, &dispatcher->early) {
        if (!tally_lacks_name(&(struct xtrace_tally){(const struct xtrace_insn *)entry->key,
                                                     .thread = entry->value})) {
            message_warning(
                "some generated code got its name only after it ran, so --by has some of its "
                "figures under [jit]; --count alone puts them all under its name");
            break;
        }
    }
}

void dispatcher_conclude(struct dispatcher *dispatcher)
{
    struct report *report = dispatcher->report;

    take_late_names(dispatcher);

    pay_out(dispatcher, &dispatcher->whole, NULL);
    if (report->by[BY_WINDOW].present)
        part_finder_add_windows(&dispatcher->finder, report, dispatcher->options.windows,
                                dispatcher->keys.count == 1 ? &report->total : NULL);
    ARRAY_FOR_EACH(key, dispatcher->keys) {
        ARRAY_FOR_EACH(part, report->by[*key].parts) {
            if (key == dispatcher->keys.items && *key != BY_WINDOW)
                counts_add(&report->total, &(*part)->counts);
            finish_sheets(dispatcher, &(*part)->counts);
        }
    }
    ARRAY_FOR_EACH(part, report->by[BY_REGION].parts)
        finish_sheets(dispatcher, &(*part)->counts);
    finish_sheets(dispatcher, &report->total);
    part_finder_name_programs(&dispatcher->finder);
    for (size_t i = 0; dispatcher->has_dropped && i < dispatcher->keys.count; i++)
        report_drop_empty_parts(report, dispatcher->keys.items[i]);
    report_sort(report);
}

void dispatcher_destroy(struct dispatcher *dispatcher)
{
    if (!dispatcher)
        return;
    for (size_t i = 0; i < dispatcher->states.count; i++) {
        if (dispatcher->report->counters.items[i]->destroy)
            dispatcher->report->counters.items[i]->destroy(dispatcher->states.items[i]);
    }
    finish_account(&dispatcher->whole);
    part_finder_finish(&dispatcher->finder);
    site_keeper_finish(&dispatcher->keeper);

    ARRAY_FINISH(dispatcher->keys);
    ARRAY_FINISH(dispatcher->metered);
    free(dispatcher->growth);
    ARRAY_FINISH(dispatcher->memos);
    map_finish(&dispatcher->early);
    unnamed_finish(&dispatcher->unnamed);
    ARRAY_FINISH(dispatcher->executed);
    ARRAY_FINISH(dispatcher->states);
    free(dispatcher);
}
