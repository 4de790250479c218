#include "report/folded.h"

#include <inttypes.h>
#include <string.h>

#include "report/stack_budget.h"
#include "tables/intern.h"
#include "util/escape.h"
#include "util/message.h"

// How many bytes the control character at the start of valid UTF-8 takes; 0 if there is none.
static size_t control_length(const unsigned char *text)
{
    if (text[0] == 0xc2 && text[1] < 0xa0)
        return 2;
    return text[0] < ' ' || text[0] == 0x7f;
}

// The xtrace_name() of the text that stands for a function.
static uint32_t frame_text(const char *name)
{
    char *text = escape_invalid(*name ? name : "?"), *end = text;

    for (const char *at = text; *at;) {
        size_t control = control_length((const unsigned char *)at);

        if (control)
            *end++ = '?';
        else if (*at == ';')
            *end++ = ':';
        else
            *end++ = *at;
        at += control ? control : 1;
    }
    *end = '\0';

    uint32_t number = xtrace_name(text);
    free(text);
    return number;
}

// A frame of `lines` is a frame_text(), so stacks that read alike become one.
static void gather_lines(struct stack_tree *lines, const struct call_tree *tree)
{
    uint32_t *texts = xcalloc(tree->functions.count, sizeof *texts);
    uint32_t *places = xcalloc(tree->stacks.count, sizeof *places);

    for (size_t i = 0; i < tree->functions.count; i++)
        texts[i] = frame_text(tree->functions.items[i].name);
    for (uint32_t i = 1; i < tree->stacks.count; i++) {
        const struct stack_node *node = stack_tree_node(&tree->stacks, i);

        places[i] = stack_tree_child(lines, places[node->parent], texts[node->frame]);
        stack_tree_add(lines, places[i], node);
    }
    free(places);
    free(texts);
}

static void write_lines(FILE *out, const struct stack_tree *lines)
{
    size_t *lengths = xcalloc(lines->count, sizeof *lengths); // with a semicolon at the end
    char *line = xcalloc(1, 1);
    size_t room = 1;
    struct stack_links links;

    stack_links_init(&links, lines);
    for (uint32_t at = EMPTY_STACK; (at = stack_links_next(&links, lines, at));) {
        const struct stack_node *node = stack_tree_node(lines, at);
        const char *text = interned_text(node->frame);

        lengths[at] = lengths[node->parent] + strlen(text) + 1;
        if (lengths[at] > room) {
            room = 2 * lengths[at];
            line = xreallocarray(line, room, 1);
        }
        *stpcpy(line + lengths[node->parent], text) = ';';
        if (node->costs[0]) {
            fwrite(line, 1, lengths[at] - 1, out);
            fprintf(out, " %" PRIu64 "\n", node->costs[0]);
        }
    }
    stack_links_finish(&links);
    free(line);
    free(lengths);
}

void folded_report_write(FILE *out, const struct report *report)
{
    struct stack_tree lines;

    if (!report->complete)
        message_warning("the counts are incomplete, which folded stacks have no way to say");
    stack_tree_init(&lines, 1);
    gather_lines(&lines, &report->calls);
    stacks_fold_if_long(&lines);
    write_lines(out, &lines);
    stack_tree_finish(&lines);
}
