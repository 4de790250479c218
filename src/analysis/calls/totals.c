#include "analysis/calls/totals.h"

#include <inttypes.h>
#include <string.h>

#include "symbols/generated/generated_names.h"
#include "symbols/symbols.h"
#include "tables/intern.h"
#include "util/message.h"

// How many stacks may wait for the names of generated code.
enum { MOST_WAITING = 4000000 };

// One batch, with functions for frames.
struct batch_tree {
    struct stack_tree stacks;
    uint32_t *places; // of each live node in `stacks`
};

static struct label *label_of(const struct totals *totals, const struct stack_node *node)
{
    return &totals->labels->all.items[node->frame & ~TAIL_CALLED];
}

// NULL for generated code that has none yet.
static const char *generated_name_of(const struct label *label)
{
    return generated_names_find(label->insn, label->process);
}

static const char *name_of(struct totals *totals, const struct label *label)
{
    if (label->is_generated && !generated_name_of(label))
        ARRAY_PUSH(totals->nameless, label - totals->labels->all.items);
    return label_name(label, &totals->namesakes);
}

static uint32_t function_of(struct totals *totals, struct label *label)
{
    if (!label->function)
        label->function = 1 + call_tree_function(totals->tree, name_of(totals, label),
                                                 label_place(label).module->path);
    return label->function - 1;
}

// Marks the stacks that run through generated code without a name, if they are not too many.
static void hold_back(const struct totals *totals, const struct stack_tree *live, uint32_t *stays)
{
    size_t waiting = 0;

    for (uint32_t i = 1; i < live->count; i++) {
        const struct stack_node *node = stack_tree_node(live, i);
        const struct label *label = label_of(totals, node);

        stays[i] = stays[node->parent] ||
                   (label->is_generated && !label->function && !generated_name_of(label));
        waiting += stays[i];
    }
    if (waiting > MOST_WAITING)
        memset(stays, 0, live->count * sizeof *stays);
}

static uint32_t add_scopes(struct totals *totals, struct stack_tree *stacks, uint32_t parent,
                           const struct inline_scope *scope)
{
    if (!scope)
        return parent;

    uintptr_t known = (uintptr_t)map_get(&totals->inlined, (uintptr_t)scope);
    if (!known) {
        known =
            1 + call_tree_function(totals->tree, namesakes_scope_name(&totals->namesakes, scope),
                                   scope->module->path);
        map_put(&totals->inlined, (uintptr_t)scope, (void *)known);
    }
    return stack_tree_child(stacks, add_scopes(totals, stacks, parent, scope->outer), known - 1);
}

// Generated code is entered by jumps that nothing tells from others. Where it turns out to have
// another name than its frame, it was tail-called.
static uint32_t add_position(struct totals *totals, struct stack_tree *stacks, uint32_t parent,
                             struct label *label)
{
    if (!label->is_generated)
        return add_scopes(totals, stacks, parent, label->scope);

    uint32_t function = function_of(totals, label);
    if (parent && (stack_tree_node(stacks, parent)->frame & ~TAIL_CALLED) == function)
        return parent;
    return stack_tree_child(stacks, parent, function | TAIL_CALLED);
}

static void name_stacks(struct totals *totals, struct batch_tree *batch,
                        const struct stack_tree *live, const uint32_t *stays)
{
    stack_tree_init(&batch->stacks, live->width);
    batch->places = xcalloc(live->count, sizeof *batch->places);
    for (uint32_t i = 1; i < live->count; i++) {
        const struct stack_node *node = stack_tree_node(live, i);
        struct label *label = label_of(totals, node);
        uint32_t parent = batch->places[node->parent];

        if (stays[i])
            continue;
        if (label->kind == LABEL_POSITION)
            batch->places[i] = add_position(totals, &batch->stacks, parent, label);
        else
            batch->places[i] = stack_tree_child(
                &batch->stacks, parent, function_of(totals, label) | (node->frame & TAIL_CALLED));
        stack_tree_add(&batch->stacks, batch->places[i], node);
    }
}

static void add_to_functions(struct call_tree *tree, const struct stack_tree *stacks,
                             const bool *is_outermost)
{
    uint64_t *inclusive = stack_tree_inclusive(stacks);

    for (uint32_t i = 1; i < stacks->count; i++) {
        const struct stack_node *node = stack_tree_node(stacks, i);
        struct call_function *function = &tree->functions.items[node->frame & ~TAIL_CALLED];

        function->calls += node->calls;
        for (size_t cost = 0; cost < stacks->width; cost++) {
            function->self[cost] += node->costs[cost];
            function->inclusive[cost] += is_outermost[i] ? inclusive[i * stacks->width + cost] : 0;
        }
    }
    free(inclusive);
}

static void hand_over_site_calls(const struct totals *totals, const struct stack_tree *live,
                                 const struct batch_tree *batch, const bool *is_outermost)
{
    uint64_t *inclusive = stack_tree_inclusive(live);

    for (uint32_t i = 1; i < live->count; i++) {
        const struct stack_node *node = stack_tree_node(live, i);
        const struct label *label = label_of(totals, node),
                           *above = label_of(totals, stack_tree_node(live, node->parent));
        uint64_t *costs = inclusive + i * live->width;

        if (label->kind == LABEL_POSITION || above->kind != LABEL_POSITION)
            continue;
        if (!is_outermost[batch->places[i]])
            memset(costs, 0, live->width * sizeof *costs);
        if (node->calls || costs[0])
            totals->take_site_call(totals->user, above->insn, label_place(label), label->insn,
                                   node->calls, costs);
    }
    free(inclusive);
}

static size_t count_chained_tail_calls(const struct stack_tree *stacks)
{
    size_t count = 0;

    for (uint32_t i = 1; i < stacks->count; i++) {
        const struct stack_node *node = stack_tree_node(stacks, i);

        count += (node->frame & stack_tree_node(stacks, node->parent)->frame & TAIL_CALLED) != 0;
    }
    return count;
}

// A tree only grows, so the folds that are in force at the end do not depend on the batches.
static void add_stacks(struct totals *totals, struct stack_tree *batch)
{
    struct stack_tree *sum = &totals->tree->stacks;

    if (totals->fold == FOLD_TAIL_CALLS)
        stack_tree_refold(batch, FOLD_RECURSION);
    stack_tree_fold(sum, batch, totals->fold);
    if (totals->fold == FOLD_NOTHING && sum->count > MOST_STACKS + 1)
        stack_tree_refold(sum, totals->fold = FOLD_RECURSION);
    if (totals->fold == FOLD_RECURSION && count_chained_tail_calls(sum) > MOST_STACKS)
        stack_tree_refold(sum, totals->fold = FOLD_TAIL_CALLS);
}

void totals_add(struct totals *totals, struct stack_tree *live, uint32_t *stays, bool is_last)
{
    struct batch_tree batch;

    if (!is_last && !totals->take_site_call)
        hold_back(totals, live, stays);
    name_stacks(totals, &batch, live, stays);

    bool *is_outermost = stack_tree_outermost(&batch.stacks, totals->tree->functions.count);
    add_to_functions(totals->tree, &batch.stacks, is_outermost);
    if (totals->take_site_call)
        hand_over_site_calls(totals, live, &batch, is_outermost);
    free(is_outermost);
    free(batch.places);
    add_stacks(totals, &batch.stacks);
    stack_tree_finish(&batch.stacks);

    for (uint32_t i = 1; i < live->count; i++) {
        if (!stays[i])
            memset(&stack_tree_node(live, i)->calls, 0, (1 + live->width) * sizeof(uint64_t));
    }
}

static bool has_lost_names(const struct totals *totals)
{
    ARRAY_FOR_EACH(label, totals->nameless) {
        if (generated_name_of(&totals->labels->all.items[*label]))
            return true;
    }
    return false;
}

void totals_conclude(struct totals *totals)
{
    stack_tree_refold(&totals->tree->stacks, FOLD_TAIL_MARKS);
    totals->tree->is_folded = totals->fold != FOLD_NOTHING;
    if (totals->tree->is_folded)
        message_note("the program had more than 500,000 distinct call stacks, so %s folded in the "
                     "stacks; the figures of each function are exact",
                     totals->fold == FOLD_RECURSION ? "recursion is"
                                                    : "recursion and chains of tail calls are");
    if (has_lost_names(totals))
        message_note("too many call stacks ran through generated code that had no name yet, so "
                     "some of that code stays under [jit]");
}

void totals_finish(struct totals *totals)
{
    namesakes_finish(&totals->namesakes);
    map_finish(&totals->inlined);
    ARRAY_FINISH(totals->nameless);
}
