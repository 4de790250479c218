#include "analysis/sites.h"

#include "symbols/symbols.h"

void site_keeper_init(struct site_keeper *keeper, const counter_list *counters)
{
    *keeper = (struct site_keeper){.headlines = headlines_of(counters, true)};
}

void site_keeper_finish(struct site_keeper *keeper)
{
    ARRAY_FINISH(keeper->headlines);
    map_finish(&keeper->sites);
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
