// Counts events in rows that spell them out: "KIND DETAIL" and then the call stack, if it has asked
// for that. Build it with -DWANTS=..., and with -DTALLIES for a row "tally" under each stack.
#include <stdio.h>

#include <xtrace/counter.h>

#ifndef WANTS
#define WANTS XTRACE_WANTS(XTRACE_EVENT_BRANCH)
#endif

static void print_stack(FILE *out, const struct xtrace_frame *frame)
{
    if (frame->caller)
        print_stack(out, frame->caller);
    fprintf(out, "%c%s", frame->depth == 1 ? ' ' : ';', frame->function);
}

static void add(struct xtrace_sheet *sheet, const struct xtrace_thread *thread, const char *what,
                uint64_t count)
{
    char row[4096] = "";
    FILE *out = fmemopen(row, sizeof row - 1, "w");

    fputs(what, out);
    if ((WANTS)&XTRACE_WANTS_STACKS && xtrace_stack(thread))
        print_stack(out, xtrace_stack(thread));
    fclose(out);
    *xtrace_cells(sheet, 0, xtrace_name(row)) += count;
}

#ifdef TALLIES
static void take(void *user, struct xtrace_sheet *sheet, const struct xtrace_tally *tally)
{
    add(sheet, tally->thread, "tally", tally->executions);
}
#else
static void take(void *user, struct xtrace_sheet *sheet, const struct xtrace_thread *thread,
                 const struct xtrace_event *events, size_t count)
{
    for (const struct xtrace_event *event = events; event < events + count; event++) {
        char what[256];

        if (event->kind == XTRACE_EVENT_BRANCH)
            snprintf(what, sizeof what, "%s %+ld %s", event->insn->op->mnemonic,
                     (long)(event->address - event->insn->address),
                     event->taken ? "taken" : "not taken");
        else if (event->kind == XTRACE_EVENT_SIGNAL_ENTER)
            snprintf(what, sizeof what, "enter %d", event->signal);
        else if (event->kind == XTRACE_EVENT_SIGNAL_RETURN)
            snprintf(what, sizeof what, "return");
        else
            snprintf(what, sizeof what, "kind %d", event->kind);
        add(sheet, thread, what, 1);
    }
}
#endif

static const struct xtrace_column columns[] = {{.key = "count"}};
static const struct xtrace_table tables[] = {
    {.key = "seen", .shape = XTRACE_NAMED_ROWS, XTRACE_COLUMNS(columns)},
};

const struct xtrace_counter xtrace_plugin = {
    XTRACE_COUNTER_VERSION, .name = "witness", XTRACE_TABLES(tables), .wants = WANTS,
#ifdef TALLIES
    .tally = take,
#else
    .events = take,
#endif
};
