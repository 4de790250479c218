#include "analysis/sites.h"

#include "symbols/generated/generated_names.h"
#include "symbols/symbols.h"
#include "tables/intern.h"
#include "util/hash.h"

struct kept_call {
    const struct xtrace_insn *site;
    struct code_place callee;
    const struct xtrace_insn *callee_insn;
    struct site_call *call;
};

void site_keeper_init(struct site_keeper *keeper, const counter_list *counters)
{
    *keeper = (struct site_keeper){.headlines = headlines_of(counters, true)};
}

void site_keeper_finish(struct site_keeper *keeper)
{
    ARRAY_FINISH(keeper->headlines);
    ARRAY_FINISH(keeper->generated);
    map_finish(&keeper->sites);
    map_finish_and_free(&keeper->calls);
    namesakes_finish(&keeper->namesakes);
}

static struct position position_of(struct site_keeper *keeper, const struct xtrace_module *module,
                                   uint64_t offset)
{
    struct source_line where = symbols_line(module, offset);

    return (struct position){
        .function = namesakes_name(&keeper->namesakes, module, offset),
        .file = where.file,
        .line = where.file ? where.line : 0,
        .address = symbols_address(module, offset),
    };
}

static struct site *create_site(struct site_keeper *keeper, const struct xtrace_insn *insn)
{
    const struct xtrace_op *op = insn->op;
    struct site *site =
        xcalloc(1, sizeof *site + keeper->headlines.count * sizeof site->headlines[0]);

    site->module = insn->module->path;
    site->at = position_of(keeper, insn->module, insn->offset);
    site->conditional = op->conditional;
    if (op->branch == XTRACE_BRANCH)
        site->target =
            position_of(keeper, insn->module, insn->offset + op->length + op->branch_displacement);
    return site;
}

struct site *site_keeper_begin(struct site_keeper *keeper, struct report *report,
                               const struct xtrace_tally *tally, const struct counts *counts)
{
    struct site *site = map_get(&keeper->sites, tally->insn->number);

    if (!site) {
        site = create_site(keeper, tally->insn);
        map_put(&keeper->sites, tally->insn->number, site);
        ARRAY_PUSH(report->sites, site);
        if (generated_names_concern(tally->insn))
            ARRAY_PUSH(keeper->generated, *tally);
    }
    site->executions += tally->executions;
    site->taken += tally->taken;
    for (size_t i = 0; i < keeper->headlines.count; i++)
        site->headlines[i] -= counts_headline(counts, &keeper->headlines.items[i]);
    return site;
}

void site_keeper_end(const struct site_keeper *keeper, struct site *site,
                     const struct counts *counts)
{
    for (size_t i = 0; i < keeper->headlines.count; i++)
        site->headlines[i] += counts_headline(counts, &keeper->headlines.items[i]);
}

static struct site_call *call_between(struct site_keeper *keeper, struct report *report,
                                      const struct xtrace_insn *site, struct code_place callee,
                                      const struct xtrace_insn *callee_insn)
{
    uint64_t key = hash_mix(hash_mix(HASH_START, (uintptr_t)site), callee.offset);
    const struct kept_call *kept;

    MAP_FOR_EACH_CANDIDATE(kept, &keeper->calls, key) {
        if (kept->site == site && kept->callee.module == callee.module &&
            kept->callee.offset == callee.offset && kept->callee_insn == callee_insn)
            return kept->call;
    }

    struct site_call *call =
        xcalloc(1, sizeof *call + report->calls.stacks.width * sizeof call->inclusive[0]);
    call->module = site->module->path;
    call->callee_module = callee.module->path;
    call->at = position_of(keeper, site->module, site->offset);
    call->callee = position_of(keeper, callee.module, callee.offset);
    ARRAY_PUSH(report->site_calls, call);
    map_put(&keeper->calls, key,
            xmemdup(&(struct kept_call){site, callee, callee_insn, call}, sizeof *kept));
    return call;
}

void site_keeper_add_call(struct site_keeper *keeper, struct report *report,
                          const struct xtrace_insn *site, struct code_place callee,
                          const struct xtrace_insn *callee_insn, uint64_t calls,
                          const uint64_t *inclusive)
{
    struct site_call *call = call_between(keeper, report, site, callee, callee_insn);

    call->calls += calls;
    for (size_t i = 0; i < report->calls.stacks.width; i++)
        call->inclusive[i] += inclusive[i];
}

// `insn` may be NULL.
static void name_as_site(const struct site_keeper *keeper, struct position *position,
                         const struct xtrace_insn *insn)
{
    const struct site *site = insn ? map_get(&keeper->sites, insn->number) : NULL;

    if (site)
        position->function = site->at.function;
}

// A jump is taken to stay in its function, since its target may never have run.
void site_keeper_name_generated(const struct site_keeper *keeper)
{
    ARRAY_FOR_EACH(tally, keeper->generated) {
        struct site *site = map_get(&keeper->sites, tally->insn->number);
        const char *name = intern(generated_names_find(tally->insn, tally->thread->process));

        if (name)
            site->at.function = name;
        if (name && site->target.function)
            site->target.function = name;
    }
    MAP_FOR_EACH(entry, &keeper->calls) {
        const struct kept_call *kept = entry->value;

        name_as_site(keeper, &kept->call->at, kept->site);
        name_as_site(keeper, &kept->call->callee, kept->callee_insn);
    }
}
