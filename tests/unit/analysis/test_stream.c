// From canned path records to events, tallies and the record sink.
#include "scene.h"

#include "analysis/wants.h"
#include "counters/built_in.h"

#define NOP "90"
#define RET "c3"
#define SYSCALL "0f 05"
#define REP_STOSD "f3 ab"

// Where paths are cut must make no difference. `function` may be NULL.
static void expect(struct scene setup, const char *function, const struct canned_step *steps,
                   const char *log, uint64_t instructions)
{
    for (size_t instrs = 1; instrs <= 12; instrs++) {
        struct scene scene = setup;

        if (function)
            ARRAY_PUSH(scene.selection.functions, function);
        scene_open(&scene);
        scene_play(&scene, steps, instrs);
        scene_close(&scene);
        assert_string_equal(scene.log, log);
        assert_int_equal(scene.report.total.instructions, instructions);
        report_finish(&scene.report);
    }
}

static void accesses_follow_their_instruction(void **state)
{
    static const struct canned_step steps[] = {
        {0x10, "50", .rsp = 0x8000},                           // push rax
        {0x11, "ff 43 08", 0x7ff8, .value = 0x500},            // inc dword [rbx + 8]
        {0x14, "74 02", .rsp = 0x7ff8},                        // jz
        {0x16, "64 48 8b 0c 18", 0x7ff8, .value = 0x500},      // mov rcx, fs:[rax + rbx]
        {0x1b, "c4 e2 6d 90 0c 18", 0x7ff8, 0x700, .work = 5}, // vpgatherdd
        {0x21, RET, 0x7ff8, .target = 0x40, .taken = true},
        {0},
    };

    (void)state;
    expect((struct scene){.wants = WANTS_INSTRUCTIONS | WANTS_ACCESSES}, NULL, steps,
           "10 W7ff8,8 11 R508,4 W508,4 14|18 16 Rf00,8 1b R700,4 R720,4 21>40 R7ff8,8 ", 6);
}

static const struct canned_step fills[] = {
    {0x10, REP_STOSD, .value = 0x500, .work = 1, .unfinished = true},
    {0x10, REP_STOSD, .value = 0x504, .work = 2},
    {0x12, REP_STOSD, .value = 0x50c},
    {0x14, REP_STOSD, .value = 0x600, .work = 2, .downward = true},
    {0},
};

static void rounds_count_once_or_each(void **state)
{
    struct scene setup = {.wants = WANTS_INSTRUCTIONS | WANTS_ACCESSES};

    (void)state;
    expect(setup, NULL, fills, "W500,4 10 W504,4 W508,4 12 14 W600,4 W5fc,4 ", 3);
    setup.rep_each = true;
    expect(setup, NULL, fills, "10 W500,4 10 W504,4 10 W508,4 12 14 W600,4 14 W5fc,4 ", 6);
}

static void window_cuts_between_rounds(void **state)
{
    struct scene setup = {.wants = WANTS_INSTRUCTIONS | WANTS_ACCESSES,
                          .selection = {.skip = 2, .limit = 3}};

    (void)state;
    expect(setup, NULL, fills, "14 W600,4 W5fc,4 ", 1);
    setup.rep_each = true;
    expect(setup, NULL, fills, "10 W508,4 12 14 W600,4 ", 3);
}

static const struct canned_step recursion[] = {
    {0x10, "e8 eb 00 00 00", 0x8000, .taken = true},
    {0x100, "74 05", .rsp = 0x7ff8},
    {0x102, "e8 f9 ff ff ff", 0x7ff8, .taken = true},
    {0x100, "74 05", 0x7ff0, .taken = true},
    {0x107, RET, 0x7ff0, .target = 0x107, .taken = true},
    {0x107, RET, 0x7ff8, .target = 0x15, .taken = true},
    {0x15, NOP, .rsp = 0x8000},
    {0},
};

static void region_ends_at_the_outermost_return(void **state)
{
    (void)state;
    expect((struct scene){.wants = WANTS_INSTRUCTIONS}, "chosen", recursion,
           "100|107 102>100 100>107 107>107 107>15 ", 5);
    expect((struct scene){.wants = WANTS_INSTRUCTIONS, .selection = {.skip = 1, .limit = 2}},
           "chosen", recursion, "102>100 100>107 ", 2);
}

static void marks_leave_themselves_out(void **state)
{
    static const struct canned_step steps[] = {
        {0x10, .bytes = "bb 01 00 00 00"},
        {0x15, .bytes = "64 67 90"},
        {0x18, .bytes = "bb 02 00 00 00"},
        {0x1d, .bytes = NOP},
        {0x1e, .bytes = "64 67 90"},
        {0x21, .bytes = "bb 02 00 00 00"},
        {0x26, .bytes = "64 67 90"},
        {0x29, .bytes = NOP},
        {0},
    };

    (void)state;
    expect((struct scene){.wants = WANTS_INSTRUCTIONS, .selection = {.marks = true, 1, 2}}, NULL,
           steps, "18 1d 1e ", 3);
}

static void routine_within_a_routine_is_no_call(void **state)
{
    enum { FUTEX = 202, WAIT_PRIVATE = 128, WAKE_PRIVATE = 129 };
    static const struct canned_step steps[] = {
        {0x200, "e8 7b 00 00 00", 0x7ff8, 0xa0, .target = 0x15, .taken = true},
        {0x280, RET, 0x7ff0, 16, .target = 0x205, .taken = true},
        {0x205, SYSCALL, 0x7ff8, FUTEX, .work = WAIT_PRIVATE},
        {0x207, SYSCALL, 0x7ff8, FUTEX, .work = WAKE_PRIVATE},
        {0x209, RET, 0x7ff8, 0, .target = 0x15, .taken = true},
        {0},
    };

    (void)state;
    expect((struct scene){.wants = WANTS_SYNCS}, NULL, steps, "pthread_mutex_lock(a0) (a0)=0,1,50 ",
           0);
}

static void abandoned_call_hides_no_later_one(void **state)
{
    static const struct canned_step steps[] = {
        {0x200, NOP, 0x7ff8, 0xa0, .target = 0x15},
        {0x201, "ff e0", 0x7ff8, .target = 0x20, .taken = true},
        {0x20, "48 89 dc", .rsp = 0x7ff8},
        {0x280, NOP, 0x7000, 0xb0, .target = 0x28},
        {0x281, RET, 0x7000, 16, .target = 0x28, .taken = true},
        {0},
    };

    (void)state;
    expect((struct scene){.wants = WANTS_SYNCS}, NULL, steps,
           "pthread_mutex_lock(a0) pthread_mutex_trylock(b0) (b0)=16,0,0 ", 0);
}

static void record_sink_gets_what_is_counted(void **state)
{
    struct scene scene = {.has_record_sink = true};

    (void)state;
    ARRAY_PUSH(scene.selection.functions, "chosen");
    scene_open(&scene);
    scene_play(&scene, recursion, 2);
    scene_close(&scene);
    assert_string_equal(scene.log, "10:1-2,0--1 102:whole 107:whole ");
    report_finish(&scene.report);

    scene = (struct scene){
        .has_record_sink = true, .rep_each = true, .selection = {.skip = 2, .limit = 3}};
    scene_open(&scene);
    scene_play(&scene, fills, 3);
    assert_int_equal(*scene.sink.wish, SINK_RELEASE);
    scene_close(&scene);
    assert_string_equal(scene.log, "10:0-1,1-2 10:1-2,0--1 10:2-3,0-1 ");
    report_finish(&scene.report);
}

static void footprint_misses_no_line(void **state)
{
    static const struct canned_step steps[] = {
        {0x10, "48 8b 03", .value = 0x1000},
        {0x10, "48 8b 03", .value = 0x103c},   // reaches into the next line
        {0x10, "48 8b 03", .value = 0x401000}, // has the first one's place in every cache
        {0x10, "48 8b 03", .value = 0x1000},
        {0x13, REP_STOSD, .value = 0x203c, .work = 18},                   // up to 0x2083
        {0x15, REP_STOSD, .value = 0x3080, .work = 18, .downward = true}, // down to 0x303c
        {0},
    };

    (void)state;
    for (uint32_t wants = 0; wants <= WANTS_INSTRUCTIONS; wants++) {
        struct scene scene = {.wants = wants, .counter = &footprint_counter};
        uint64_t lines, pages;

        scene_open(&scene);
        scene_play(&scene, steps, 1);
        scene_close(&scene);
        assert_true(counts_find(&scene.report.total, "footprint.heap.lines", &lines));
        assert_true(counts_find(&scene.report.total, "footprint.heap.pages", &pages));
        assert_int_equal(lines, 2 + 1 + 3 + 3);
        assert_int_equal(pages, 4);
        report_finish(&scene.report);
    }
}

static void detail_is_the_least_that_serves(void **state)
{
    static const struct {
        const struct xtrace_counter *counter;
        uint64_t limit;
        enum detail detail;
    } cases[] = {
        {&memaccess_counter, 0, DETAIL_TALLIES},
        {&sync_counter, 0, DETAIL_PROBES},
        {&memaccess_counter, 1, DETAIL_PATH},
        {&footprint_counter, 0, DETAIL_ADDRESSES},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct scene scene = {.counter = cases[i].counter, .selection.limit = cases[i].limit};

        scene_open(&scene);
        scene_close(&scene);
        assert_int_equal(scene.sink.detail, cases[i].detail);
        report_finish(&scene.report);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accesses_follow_their_instruction),
        cmocka_unit_test(rounds_count_once_or_each),
        cmocka_unit_test(window_cuts_between_rounds),
        cmocka_unit_test(region_ends_at_the_outermost_return),
        cmocka_unit_test(marks_leave_themselves_out),
        cmocka_unit_test(routine_within_a_routine_is_no_call),
        cmocka_unit_test(abandoned_call_hides_no_later_one),
        cmocka_unit_test(record_sink_gets_what_is_counted),
        cmocka_unit_test(footprint_misses_no_line),
        cmocka_unit_test(detail_is_the_least_that_serves),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
