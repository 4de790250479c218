#include "canned.h"

#include <string.h>

#include "report/calls_text.h"
#include "report/folded.h"

// Adds instructions to a stack of functions whose names are its letters.
static void add_stack(struct call_tree *tree, const char *module, const char *letters,
                      uint64_t count)
{
    uint32_t stack = EMPTY_STACK;

    for (const char *letter = letters; *letter; letter++) {
        uint32_t index = call_tree_function(tree, (char[]){*letter, '\0'}, module);
        struct call_function *function = &tree->functions.items[index];

        stack = stack_tree_child(&tree->stacks, stack, index);
        function->inclusive[0] += strchr(letters, *letter) == letter ? count : 0;
        function->self[0] += letter[1] ? 0 : count;
    }
    stack_tree_node(&tree->stacks, stack)->costs[0] += count;
}

static struct call_tree empty_tree(void)
{
    struct call_tree tree;

    call_tree_init(&tree, &(call_column_list){0});
    return tree;
}

// Finishes the tree, and returns the section with the stacks.
static const char *stacks_as_text(struct call_tree *tree, struct text_style style)
{
    FILE *out = capture();

    call_tree_sort(tree);
    calls_text_write(out, tree, &style);
    call_tree_finish(tree);
    return strstr(captured(out), "stack\n") + strlen("stack\n");
}

static struct call_tree forked_tree(void)
{
    struct call_tree tree = empty_tree();

    add_stack(&tree, "/app", "smax", 40);
    add_stack(&tree, "/app", "smay", 25);
    add_stack(&tree, "/app", "smbz", 30);
    add_stack(&tree, "/app", "smc", 5);
    return tree;
}

static void only_forks_are_indented(void **state)
{
    struct call_tree tree = forked_tree();

    (void)state;
    assert_string_equal(stacks_as_text(&tree, (struct text_style){0}),
                        "        100  100.0%     0      0  s\n"
                        "        100  100.0%     0      0  m\n"
                        "         65   65.0%     0      0  |-a\n"
                        "         40   40.0%    40      0  | |-x\n"
                        "         25   25.0%    25      0  | `-y\n"
                        "         30   30.0%     0      0  |-b\n"
                        "         30   30.0%    30      0  | z\n"
                        "          5    5.0%     5      0  `-c\n");
}

static void top_does_not_count_frames_that_pass_all_on(void **state)
{
    struct call_tree tree = forked_tree();

    (void)state;
    assert_string_equal(stacks_as_text(&tree, (struct text_style){.top = 3}),
                        "        100  100.0%     0      0  s\n"
                        "        100  100.0%     0      0  m\n"
                        "         65   65.0%     0      0  |-a\n"
                        "         40   40.0%    40      0  | x\n"
                        "         30   30.0%     0      0  `-b\n"
                        "         30   30.0%    30      0    z\n"
                        "  and 2 more (--top=0 shows all)\n");
}

static void a_long_chain_loses_its_middle(void **state)
{
    struct call_tree tree = empty_tree();

    (void)state;
    add_stack(&tree, "/app", "abcdefghijklmnopqrstuvwxyz", 1);
    assert_non_null(strstr(stacks_as_text(&tree, (struct text_style){.top = 20}),
                           "0  h\n"
                           "                                  ... 17 frames\n"
                           "          1  100.0%     1      0  z\n"));
}

static void deep_forks_fit_a_terminal(void **state)
{
    struct call_tree tree = empty_tree();
    char letters[64] = "";

    (void)state;
    for (size_t depth = 0; depth < 60; depth++) {
        memcpy(letters + depth, "rx", sizeof "rx");
        add_stack(&tree, "/app", letters, 1000000000);
    }

    const char *text = stacks_as_text(&tree, (struct text_style){.width = 80});
    assert_non_null(strstr(text, "[59] `-x\n"));
    for (; *text; text += strcspn(text, "\n") + 1)
        assert_in_range(strcspn(text, "\n"), 1, 80);
}

static void folded_lines_that_read_alike_are_joined(void **state)
{
    struct report report = {.complete = true, .calls = empty_tree()};
    FILE *out = capture();

    (void)state;
    add_stack(&report.calls, "/one", "a;", 1);
    add_stack(&report.calls, "/one", "a:", 2);
    add_stack(&report.calls, "/other", "a:", 4);
    add_stack(&report.calls, "/other", "a\n\xff", 8);
    folded_report_write(out, &report);
    assert_string_equal(captured(out), "a;: 7\na;?;\\xff 8\n");
    report_finish(&report);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_forks_are_indented),
        cmocka_unit_test(top_does_not_count_frames_that_pass_all_on),
        cmocka_unit_test(a_long_chain_loses_its_middle),
        cmocka_unit_test(deep_forks_fit_a_terminal),
        cmocka_unit_test(folded_lines_that_read_alike_are_joined),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
