// Trees of stacks. Here a frame is a letter, and a capital is one that was tail-called.
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../unit.h"
#include "tables/stack_tree.h"

// Each word is a stack, which gets one call and one instruction.
static struct stack_tree tree_of(const char *words)
{
    struct stack_tree tree;

    stack_tree_init(&tree, 1);
    for (uint32_t at = EMPTY_STACK; *words; words++) {
        if (*words != ' ') {
            at = stack_tree_child(&tree, at, tolower(*words) | (isupper(*words) ? TAIL_CALLED : 0));
            continue;
        }
        stack_tree_node(&tree, at)->calls++;
        stack_tree_node(&tree, at)->costs[0]++;
        at = EMPTY_STACK;
    }
    return tree;
}

static void put_stack(FILE *out, const struct stack_tree *tree, uint32_t index)
{
    const struct stack_node *node = stack_tree_node(tree, index);

    if (node->parent)
        put_stack(out, tree, node->parent);
    fputc(node->frame & TAIL_CALLED ? toupper((char)node->frame) : (char)node->frame, out);
}

// Checks each stack and its instructions, parents first, and finishes the tree.
static void expect(struct stack_tree *tree, const char *expected)
{
    char text[256] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    struct stack_links links;

    stack_links_init(&links, tree);
    for (uint32_t at = EMPTY_STACK; (at = stack_links_next(&links, tree, at));) {
        assert_int_equal(stack_tree_node(tree, at)->calls, stack_tree_node(tree, at)->costs[0]);
        put_stack(out, tree, at);
        fprintf(out, "%lu ", stack_tree_node(tree, at)->costs[0]);
    }
    fclose(out);
    stack_links_finish(&links);
    stack_tree_finish(tree);
    assert_string_equal(text, expected);
}

static void expect_folded(const char *words, enum stack_fold fold, const char *expected)
{
    struct stack_tree tree = tree_of(words);

    stack_tree_refold(&tree, fold);
    expect(&tree, expected);
}

static void folds(void **state)
{
    (void)state;
    expect_folded("ab ac ab b ", FOLD_NOTHING, "a0 ab2 ac1 b1 ");
    expect_folded("a aa aaa aaab ", FOLD_RECURSION, "a3 ab1 ");
    expect_folded("mab maba mabab mabac maBA ", FOLD_RECURSION, "m0 ma2 mab2 mac1 maB0 ");
    expect_folded("aB aBC aBCD aBCe aC ", FOLD_TAIL_CALLS, "a0 aB1 aC2 aCe1 aD1 ");
    expect_folded("ab aB aBc ", FOLD_TAIL_MARKS, "a0 ab2 abc1 ");
}

static void folding_in_batches_makes_no_difference(void **state)
{
    struct stack_tree sum = tree_of(""), first = tree_of("abab abc "), second = tree_of("ababc a ");

    (void)state;
    stack_tree_fold(&sum, &first, FOLD_NOTHING);
    stack_tree_refold(&sum, FOLD_RECURSION);
    stack_tree_fold(&sum, &second, FOLD_RECURSION);
    stack_tree_finish(&first);
    stack_tree_finish(&second);
    expect(&sum, "a1 ab1 abc2 ");
    expect_folded("abab abc ababc a ", FOLD_RECURSION, "a1 ab1 abc2 ");
}

static void inclusive_and_outermost(void **state)
{
    struct stack_tree tree = tree_of("a ab abA abAc ac b "); // nodes 1 to 6
    uint64_t *inclusive = stack_tree_inclusive(&tree);
    bool *is_outermost = stack_tree_outermost(&tree, 'z');

    (void)state;
    assert_memory_equal(inclusive, ((uint64_t[]){6, 5, 3, 2, 1, 1, 1}), 7 * sizeof *inclusive);
    assert_memory_equal(is_outermost + 1, ((bool[]){true, true, false, true, true, true}), 6);
    free(inclusive);
    free(is_outermost);
    stack_tree_finish(&tree);
}

static void kept_nodes_are_found_again(void **state)
{
    struct stack_tree tree = tree_of("a ab ac acd ");
    uint32_t places[] = {0, true, false, true, true};

    (void)state;
    stack_tree_keep(&tree, places);
    assert_memory_equal(places, ((uint32_t[]){0, 1, 0, 2, 3}), sizeof places);
    assert_int_equal(stack_tree_child(&tree, 2, 'd'), 3);
    assert_int_equal(stack_tree_child(&tree, 1, 'b'), 4);
    expect(&tree, "a1 ac1 acd1 ab0 ");
}

static void nodes_outlast_growth(void **state)
{
    enum { NODES = 10000 };
    struct stack_tree tree = tree_of("");

    (void)state;
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 1; i < NODES; i++)
            assert_int_equal(stack_tree_child(&tree, i / 3, i % 3), i);
    }
    assert_int_equal(tree.count, NODES);
    stack_tree_finish(&tree);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folds),
        cmocka_unit_test(folding_in_batches_makes_no_difference),
        cmocka_unit_test(inclusive_and_outermost),
        cmocka_unit_test(kept_nodes_are_found_again),
        cmocka_unit_test(nodes_outlast_growth),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
