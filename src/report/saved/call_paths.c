#include "report/saved/call_paths.h"

#include <string.h>

#define SEPARATOR " > "
#define INDENT "    "

enum {
    PLAIN_WIDTH = 80,
    PATH_HEAD = 6, // the steps that stay of a very long path
    PATH_TAIL = 14,
};

call_path call_path_of(const struct call_tree *tree, uint32_t stack)
{
    call_path path = {0};

    for (uint32_t at = stack; at; at = stack_tree_node(&tree->stacks, at)->parent) {
        const struct call_function *function =
            &tree->functions.items[stack_tree_node(&tree->stacks, at)->frame];

        if (!path.count || path.items[path.count - 1].function != function)
            ARRAY_PUSH(path, (struct path_step){function, 0});
        path.items[path.count - 1].frames++;
    }
    for (size_t i = 0; i < path.count / 2; i++) {
        struct path_step inner = path.items[i];

        path.items[i] = path.items[path.count - 1 - i];
        path.items[path.count - 1 - i] = inner;
    }
    return path;
}

static char *step_text(const struct path_step *step)
{
    if (step->frames == 1)
        return xstrdup(step->function->name);
    return xasprintf("%s (%s deep)", step->function->name, DIGIT_GROUPS(step->frames));
}

char *call_path_text(const call_path *path)
{
    char *text;
    size_t size;
    FILE *out = must_have(open_memstream(&text, &size));

    ARRAY_FOR_EACH(step, *path) {
        char *name = step_text(step);

        fprintf(out, "%s%s", step == path->items ? "" : SEPARATOR, name);
        free(name);
    }
    fclose(out);
    return must_have(text);
}

// Returns the screen column at which it ends. `column` is 0 for the first word.
static size_t write_word(FILE *out, const struct text_style *style, size_t column, enum ink ink,
                         const char *word)
{
    size_t width = style->width ? style->width : PLAIN_WIDTH;

    if (!column) {
        fputs(INDENT, out);
        column = strlen(INDENT);
    } else {
        if (column + strlen(SEPARATOR) + strlen(word) > width) {
            fputs("\n" INDENT, out);
            column = strlen(INDENT);
        }
        text_put(out, style, INK_FAINT, SEPARATOR);
        column += strlen(SEPARATOR);
    }
    text_put(out, style, ink, word);
    return column + strlen(word);
}

void call_path_write(FILE *out, const call_path *path, const struct text_style *style)
{
    size_t column = 0;

    for (size_t i = 0; i < path->count; i++) {
        uint64_t skipped = 0;

        if (style->top && i == PATH_HEAD && path->count > PATH_HEAD + PATH_TAIL + 1) {
            while (i < path->count - PATH_TAIL)
                skipped += path->items[i++].frames;
            i--;
        }

        char *word = skipped ? xasprintf("... %s frames", DIGIT_GROUPS(skipped))
                             : step_text(&path->items[i]);
        column = write_word(out, style, column, i + 1 < path->count ? INK_PLAIN : INK_STRONG, word);
        free(word);
    }
    fputc('\n', out);
}
