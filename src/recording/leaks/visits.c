#include "recording/leaks/visits.h"

#include "decode/op.h"
#include "util/hash.h"

static const struct pending_return *innermost(const struct visit_maker *maker)
{
    return maker->calls.count ? &maker->calls.items[maker->calls.count - 1] : NULL;
}

static void end_call(struct visit_maker *maker)
{
    flow_graph_connect(maker->graph, maker->last, NULL);
    maker->last = maker->calls.items[--maker->calls.count].call;
}

// Ends the calls whose return addresses the pending call or return is at or above. There are
// several after a longjmp or an exception. Returns whether there were any.
static bool end_calls_below(struct visit_maker *maker)
{
    size_t before = maker->calls.count;

    while (maker->calls.count && innermost(maker)->slot <= maker->slot)
        end_call(maker);
    return maker->calls.count < before;
}

void visit_maker_conclude(struct visit_maker *maker)
{
    struct visit visit = maker->pending;

    if (!visit.insn)
        return;

    uint64_t address = visit.insn->address;
    const struct xtrace_op *op = visit.insn->op;
    bool calls = op->branch == XTRACE_CALL || op->branch == XTRACE_INDIRECT_CALL;

    // A filter has left out the callee's return.
    if (address != maker->expected && maker->calls.count &&
        address == innermost(maker)->return_address)
        end_call(maker);
    if (calls)
        end_calls_below(maker);

    visit.node = flow_graph_node(maker->graph, address);
    visit.from = maker->last;
    visit.depth = maker->calls.count;
    ARRAY_PUSH(maker->visits, visit);
    flow_graph_connect(maker->graph, visit.from, visit.node);
    maker->last = visit.node;
    maker->expected = visit.next;
    maker->pending.insn = NULL;

    if (calls) {
        ARRAY_PUSH(maker->calls,
                   (struct pending_return){maker->slot, address + op->length, visit.node});
        maker->last = NULL;
    } else if (op->branch == XTRACE_RETURN && !end_calls_below(maker)) {
        // Its call was left out, or it ends a signal handler.
        flow_graph_connect(maker->graph, visit.node, NULL);
        maker->last = NULL;
    }
}

static void add_instruction(struct visit_maker *maker, const struct xtrace_event *event)
{
    const struct xtrace_insn *insn = event->insn;
    bool jumps = op_transfers_control(insn->op) && (event->taken || !insn->op->conditional);

    visit_maker_conclude(maker);
    maker->pending =
        (struct visit){insn, .next = jumps ? event->address : insn->address + insn->op->length,
                       .accesses = maker->early};
    maker->early = 0;
}

static void add_access(struct visit_maker *maker, const struct xtrace_event *event)
{
    uint64_t *hash = event->insn == maker->pending.insn ? &maker->pending.accesses : &maker->early;

    *hash = hash_mix(hash_mix(*hash ^ HASH_START, (uint64_t)event->size << 8 | event->kind),
                     event->address);
    if (event->insn == maker->pending.insn)
        maker->slot = event->address;
}

void visit_maker_add(struct visit_maker *maker, const struct xtrace_event *events, size_t count)
{
    for (const struct xtrace_event *event = events; event < events + count; event++) {
        if (event->kind == XTRACE_EVENT_INSTRUCTION)
            add_instruction(maker, event);
        else if (event->kind <= XTRACE_EVENT_PREFETCH)
            add_access(maker, event);
    }
}

void visit_maker_finish(struct visit_maker *maker)
{
    ARRAY_FINISH(maker->visits);
    ARRAY_FINISH(maker->calls);
}
