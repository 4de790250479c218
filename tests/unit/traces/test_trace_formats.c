// Canned events through the formats: what a real program cannot be made to give at will.
#include "../unit.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../decode/hex.h"
#include "traces/trace.h"

enum { OUTPUT_SIZE = 4096 };

struct output {
    char text[OUTPUT_SIZE];
    size_t size;
};

static struct module module = TEST_MODULE(.path = "[anonymous]");
static const struct thread_record threads[] = {TEST_THREAD(.number = 0), TEST_THREAD(.number = 1)};

static const struct xtrace_insn *insn_at(uint64_t address, const char *hex)
{
    static struct xtrace_insn insns[32];
    static uint32_t count;

    assert_true(count < COUNT_OF(insns));
    insns[count] = (struct xtrace_insn){address, decode_hex(hex), &module.record, address, count};
    return &insns[count++];
}

static struct xtrace_event executed(const struct xtrace_insn *insn)
{
    return (struct xtrace_event){insn, .kind = XTRACE_EVENT_INSTRUCTION};
}

static struct xtrace_event accessed(const struct xtrace_insn *insn, uint8_t kind, uint64_t address)
{
    return (struct xtrace_event){insn, .address = address, .size = 4, .kind = kind};
}

// `owners` has the digit of each event's thread, and then the events come one at a time. With NULL
// they are the first thread's, in one batch.
static struct output written(const struct trace_format *format, uint64_t setting,
                             const struct xtrace_event *events, size_t count, const char *owners)
{
    int descriptor = memfd_create("trace", 0);
    char *path = xasprintf("/proc/self/fd/%d", descriptor);
    struct trace_request request = {format, setting, .file = path};
    trace_request_list requests = {&request, 1, 1};
    struct traces traces = {0};
    struct output output = {0};

    assert_true(traces_open(&traces, &requests, 1, false, 0));

    const struct listener *listener = traces.listeners.items;
    for (size_t i = 0; i < count; i += owners ? 1 : count)
        assert_true(listener->events(listener->user, &threads[owners && owners[i] == '1'].thread,
                                     events + i, owners ? 1 : count));
    assert_true(traces_close(&traces, true));
    output.size = read(descriptor, output.text, OUTPUT_SIZE - 1);
    close(descriptor);
    free(path);
    return output;
}

static void where_batches_end_does_not_show(void **state)
{
    const struct xtrace_insn *inc = insn_at(0x10, "ff 00"), *leave = insn_at(0x12, "c9");
    const struct xtrace_event events[] = {
        executed(inc),
        accessed(inc, XTRACE_EVENT_READ, 8),
        accessed(inc, XTRACE_EVENT_WRITE, 8),
        executed(leave),
        accessed(leave, XTRACE_EVENT_READ, 16),
    };

    (void)state;
    for (const struct trace_format *const *format = trace_formats; *format; format++) {
        if (!(*format)->events)
            continue;

        uint64_t setting = (*format)->key.least;
        struct output whole = written(*format, setting, events, COUNT_OF(events), NULL);
        struct output split = written(*format, setting, events, COUNT_OF(events), "00000");
        assert_true(whole.size > 0);
        assert_memory_equal(&whole, &split, sizeof whole);
    }
}

static void text_keeps_each_access_with_its_thread(void **state)
{
    const struct xtrace_insn *load = insn_at(0x10, "8b 00");
    const struct xtrace_event events[] = {executed(load), executed(load),
                                          accessed(load, XTRACE_EVENT_READ, 0xb),
                                          accessed(load, XTRACE_EVENT_READ, 0xa)};
    struct output output = written(&text_format, 0, events, COUNT_OF(events), "0110");
    int end = 0;

    (void)state;
    sscanf(output.text,
           "0 10 [jit] 0x10 mov eax, dword ptr [rax]%*1[\n]"
           "1 10 [jit] 0x10 mov eax, dword ptr [rax] read 0xb:4%*1[\n]"
           "0 read 0xa:4%*1[\n]%n",
           &end);
    assert_int_equal(end, output.size);
}

static void champsim_gives_an_interrupted_string_to_no_other_record(void **state)
{
    const struct xtrace_insn *nop = insn_at(0x10, "90"), *fill = insn_at(0x11, "f3 ab");
    const struct xtrace_event events[] = {
        executed(nop),
        accessed(fill, XTRACE_EVENT_WRITE, 4),
        executed(fill),
        accessed(fill, XTRACE_EVENT_WRITE, 8),
        accessed(fill, XTRACE_EVENT_WRITE, 12),
        accessed(fill, XTRACE_EVENT_WRITE, 16),
    };
    struct output output = written(&champsim_format, 0, events, COUNT_OF(events), NULL);

    (void)state;
    assert_int_equal(output.size, 2 * 64);
    assert_memory_equal(output.text, (uint64_t[8]){0x10}, 64);
    assert_memory_equal(output.text + 64 + 16, ((uint64_t[6]){8, 12}), 48);
}

static void tejas_gets_text_that_it_can_split(void **state)
{
    const struct xtrace_event events[] = {
        executed(insn_at(1, "f3 ab")),
        executed(insn_at(2, "3e ff e0")),
        executed(insn_at(3, "f2 f0 01 00")),
        executed(insn_at(4, "62 03 0d 47 25 bc fe 78 56 34 12 96")),
    };

    (void)state;
    assert_string_equal(written(&tejas_format, 0, events, COUNT_OF(events), NULL).text,
                        "-1 36 0\n"
                        "1 27 rep stosd \n"
                        "2 27 jmp rax\n2 5 0\n"
                        "3 27 lock add dword ptr [rax], eax\n"
                        "4 27 vpternlogd zmm31 {k7}, zmm30\n"
                        "0 -2 4\n");
}

static const struct xtrace_sync calls[] = {
    {"pthread_barrier_init", XTRACE_SYNC_BARRIER_INIT, .object = 0x20, .third_argument = 3},
    {"pthread_mutex_lock", XTRACE_SYNC_LOCK, .object = 0x40, .time = 100},
    {"pthread_mutex_lock", XTRACE_SYNC_LOCK, .object = 0x40, .time = 200},
    {"pthread_mutex_trylock", XTRACE_SYNC_LOCK, .object = 0x40, .time = 300},
    {"pthread_rwlock_timedrdlock", XTRACE_SYNC_READ_LOCK, .object = 0x80, .time = 400},
};

static const struct xtrace_event call_events[] = {
    {.kind = XTRACE_EVENT_THREAD_START},
    {.kind = XTRACE_EVENT_SYNC_ENTER, .sync = &calls[0]},
    {.kind = XTRACE_EVENT_SYNC_EXIT, .sync = &calls[0]},
    {.kind = XTRACE_EVENT_SYNC_ENTER, .sync = &calls[1]},
    {.kind = XTRACE_EVENT_SYNC_EXIT, .sync = &calls[2]},
    {.kind = XTRACE_EVENT_SYNC_ENTER, .sync = &calls[3]},
    {.kind = XTRACE_EVENT_SYNC_EXIT, .sync = &calls[4]},
};

static void sync_names_every_routine_and_sums_tejass_seven(void **state)
{
    (void)state;
    assert_string_equal(written(&sync_format, 0, call_events, COUNT_OF(call_events), NULL).text,
                        "threads till now 1\n"
                        "0 BARRIER INIT with first arg 0x20 --0\n"
                        "0 LOCK ENTER with first arg 0x40 --100\n"
                        "0 LOCK EXIT with first arg 0x40 --200\n"
                        "0 TRYLOCK ENTER with first arg 0x40 --300\n"
                        "0 TIMEDRDLOCK EXIT with first arg 0x80 --400\n"
                        "checkSum is 45\n"); // 8 + 14 + 8 + 15
}

static void tejas_has_a_timer_before_each_entry(void **state)
{
    (void)state;
    assert_string_equal(written(&tejas_format, 50, call_events, COUNT_OF(call_events), NULL).text,
                        "-1 36 0\n3 26 32\n100 8 0\n100 14 64\n200 15 64\n0 -2 0\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(where_batches_end_does_not_show),
        cmocka_unit_test(text_keeps_each_access_with_its_thread),
        cmocka_unit_test(champsim_gives_an_interrupted_string_to_no_other_record),
        cmocka_unit_test(tejas_gets_text_that_it_can_split),
        cmocka_unit_test(sync_names_every_routine_and_sums_tejass_seven),
        cmocka_unit_test(tejas_has_a_timer_before_each_entry),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
