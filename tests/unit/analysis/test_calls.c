// From canned path records to call stacks.
#include <stdio.h>
#include <string.h>

#include "scene.h"

#define NOP "90"
#define RET "c3"
#define CALL_RAX "ff d0"
#define JUMP_RAX "ff e0"
#define LOAD_RSP "48 89 c4"

// The entries of the scene's functions. Each goes by the last word of its name.
enum { CHOSEN = 0x100, LOCK = 0x200, TRYLOCK = 0x280 };

static const char *short_name(const struct call_tree *tree, uint32_t index)
{
    const char *name = tree->functions.items[stack_tree_node(&tree->stacks, index)->frame].name;

    return strrchr(name, '_') ? strrchr(name, '_') + 1 : name;
}

// Checks "NAME<CALLER:CALLS,SELF " for each stack, in the report's order.
static void expect_stacks(struct scene *scene, const char *expected)
{
    const struct call_tree *tree = &scene->report.calls;
    char text[256] = "";

    scene_close(scene);
    for (uint32_t i = 1; i < tree->stacks.count; i++) {
        const struct stack_node *node = stack_tree_node(&tree->stacks, i);

        snprintf(strchr(text, '\0'), sizeof text - strlen(text), "%s<%s:%lu,%lu ",
                 short_name(tree, i), node->parent ? short_name(tree, node->parent) : "",
                 node->calls, node->costs[0]);
    }
    assert_string_equal(text, expected);
    report_finish(&scene->report);
}

// Where paths are cut must make no difference, and nor must the pipeline, which --rep=each needs.
static void expect(const struct canned_step *steps, const char *stacks)
{
    for (size_t instrs = 1; instrs <= 8; instrs++) {
        for (int rep_each = 0; rep_each < 2; rep_each++) {
            struct scene scene = {.has_calls = true, .rep_each = rep_each};

            scene_open(&scene);
            scene_play(&scene, steps, instrs);
            expect_stacks(&scene, stacks);
        }
    }
}

static void call_is_the_callers_and_return_the_callees(void **state)
{
    static const struct canned_step steps[] = {
        {CHOSEN, CALL_RAX, 0x8000, .target = LOCK, .taken = true},
        {LOCK, NOP, .rsp = 0x7ff8},
        {LOCK + 1, RET, 0x7ff8, .target = CHOSEN + 2, .taken = true},
        {CHOSEN + 2, NOP, .rsp = 0x8000},
        {CHOSEN + 3, NOP, .rsp = 0x8000},
        {0},
    };

    (void)state;
    expect(steps, "chosen<:1,3 lock<chosen:1,2 ");
}

static void tail_call_ends_with_its_jumper(void **state)
{
    static const struct canned_step steps[] = {
        {CHOSEN, CALL_RAX, 0x8000, .target = LOCK, .taken = true},
        {LOCK, JUMP_RAX, 0x7ff8, .target = TRYLOCK, .taken = true},
        {TRYLOCK, RET, 0x7ff8, .target = CHOSEN + 2, .taken = true},
        {CHOSEN + 2, NOP, .rsp = 0x8000},
        {0},
    };

    (void)state;
    expect(steps, "chosen<:1,2 lock<chosen:1,1 trylock<lock:1,1 ");
}

static void far_entry_begins_a_stack(void **state)
{
    static const struct canned_step steps[] = {
        {CHOSEN, CALL_RAX, 0x8000, .target = LOCK, .taken = true},
        {LOCK, LOAD_RSP, 0x7ff8, .value = 0x3000},
        {LOCK + 3, RET, 0x3000, .target = TRYLOCK, .taken = true},
        {TRYLOCK, LOAD_RSP, 0x3008, .value = 0x7ff8},
        {TRYLOCK + 3, RET, 0x7ff8, .target = CHOSEN + 2, .taken = true},
        {CHOSEN + 2, NOP, .rsp = 0x8000},
        {0},
    };

    (void)state;
    expect(steps, "chosen<:1,2 lock<chosen:1,2 trylock<:1,2 ");
}

static void clock_gives_the_instructions_between_records(void **state)
{
    static const struct canned_step steps[] = {
        {CHOSEN, CALL_RAX, 0x8000, .target = LOCK, .taken = true},
        {LOCK, NOP, .rsp = 0x7ff8},
        {LOCK + 0x40, RET, 0x7ff8, .target = CHOSEN + 2, .taken = true, .clock = 20},
        {CHOSEN + 0x40, CALL_RAX, 0x8000, .target = TRYLOCK, .taken = true, .clock = 320},
        {TRYLOCK, NOP, 0x7ff8, .clock = 320},
        {0},
    };
    struct scene scene = {.has_calls = true};

    (void)state;
    scene_open(&scene);
    assert_true(scene.sink.wants_clock);
    scene_play(&scene, steps, 1);
    // The last stretch comes with a notice.
    scene.sink.notice(scene.stream,
                      &(struct notice){NOTICE_EXEC, &scene_thread.thread, .clock = 325});
    expect_stacks(&scene, "chosen<:1,302 lock<chosen:1,22 trylock<chosen:1,6 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(call_is_the_callers_and_return_the_callees),
        cmocka_unit_test(tail_call_ends_with_its_jumper),
        cmocka_unit_test(far_entry_begins_a_stack),
        cmocka_unit_test(clock_gives_the_instructions_between_records),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
