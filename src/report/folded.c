#include "report/folded.h"

static void write_frames(FILE *out, const struct call_tree *tree, uint32_t index)
{
    const struct stack_node *node = stack_tree_node(&tree->stacks, index);

    if (node->parent) {
        write_frames(out, tree, node->parent);
        fputc(';', out);
    }
    fputs(tree->functions.items[node->frame].name, out);
}

void folded_report_write(FILE *out, const struct report *report)
{
    for (uint32_t i = 1; i < report->calls.stacks.count; i++) {
        write_frames(out, &report->calls, i);
        fprintf(out, " %lu\n", stack_tree_node(&report->calls.stacks, i)->costs[0]);
    }
}
