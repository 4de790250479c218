#include "analysis/calls/stack_view.h"

#include <string.h>

#include "path/inventory.h"
#include "symbols/inlines.h"
#include "util/hash.h"

// Of the text itself, so that a stack has the same hash in every run.
static uint64_t hash_text(uint64_t hash, const char *text)
{
    do
        hash = hash_mix(hash, (unsigned char)*text);
    while (*text++);
    return hash;
}

static const struct xtrace_frame *push(struct stack_view *view, const struct xtrace_frame *caller,
                                       const char *function, const struct xtrace_module *module)
{
    struct xtrace_frame *frame = pool_take(&view->pool, sizeof *frame);
    uint64_t hash =
        hash_text(hash_text(caller ? caller->hash : HASH_START, function), module->path);

    *frame = (struct xtrace_frame){caller, function, module, caller ? caller->depth + 1 : 1, hash};
    return frame;
}

static const struct xtrace_frame *push_scopes(struct stack_view *view,
                                              const struct xtrace_frame *caller,
                                              const struct inline_scope *scope)
{
    if (!scope)
        return caller;
    return push(view, push_scopes(view, caller, scope->outer),
                namesakes_scope_name(&view->namesakes, scope), scope->module);
}

// A position makes frames as it does in the totals.
static const struct xtrace_frame *
push_label(struct stack_view *view, const struct xtrace_frame *caller, const struct label *label)
{
    if (label->kind == LABEL_POSITION && !label->is_generated)
        return push_scopes(view, caller, label->scope);

    const char *function = label_name(label, &view->namesakes);
    if (label->kind == LABEL_POSITION && caller && strcmp(caller->function, function) == 0)
        return caller;
    return push(view, caller, function, label_place(label).module);
}

const struct xtrace_frame *xtrace_stack(const struct xtrace_thread *thread)
{
    struct stack_view *view = inventory_of(thread)->stack_view;

    if (!view)
        return NULL;

    const struct stack_tree *live = &view->shared->live;
    uint32_t node = *view->node;
    while (view->viewed.count <= node)
        ARRAY_PUSH(view->viewed, (struct viewed_node){0});
    for (; node != EMPTY_STACK && !view->viewed.items[node].is_made;
         node = stack_tree_node(live, node)->parent)
        ARRAY_PUSH(view->pending, node);

    const struct xtrace_frame *frame = view->viewed.items[node].frame;
    while (view->pending.count) {
        node = view->pending.items[--view->pending.count];
        frame = push_label(
            view, frame,
            &view->shared->labels.all.items[stack_tree_node(live, node)->frame & ~TAIL_CALLED]);
        view->viewed.items[node] = (struct viewed_node){true, frame};
    }
    return frame;
}

void stack_view_forget(struct stack_view *view)
{
    ARRAY_FINISH(view->viewed);
    pool_finish(&view->pool);
}

void stack_view_finish(struct stack_view *view)
{
    stack_view_forget(view);
    ARRAY_FINISH(view->pending);
    namesakes_finish(&view->namesakes);
}
