#include "canned.h"

#include <string.h>

#include "../decode/hex.h"

const struct canned small_loop[] = {
    {"b9 03 00 00 00", .executions = 1},    {"50", .executions = 3},
    {"48 8b 1c 24", .executions = 3},       {"ff c9", .executions = 3},
    {"75 f7", .executions = 3, .taken = 2}, {0},
};

static struct module modules[] = {TEST_MODULE(.path = "/bin/app"),
                                  TEST_MODULE(.path = "/lib/libm.so")};
static const struct xtrace_process process = {.pid = 100, .path = "/bin/app"};
static const struct thread_record threads[] = {TEST_THREAD(0, 100, &process),
                                               TEST_THREAD(1, 101, &process)};

void canned_count(struct report *report, const struct canned_run *run, const struct canned *stream)
{
    counter_list counters = {0};
    struct xtrace_insn insns[32];
    uint64_t address = 0x1000;

    for (size_t i = 0; run->counters[i]; i++)
        ARRAY_PUSH(counters, run->counters[i]);
    report_init(report, &counters);
    ARRAY_FINISH(counters);
    ARRAY_PUSH(report->command, "app");
    report->engine = "step";
    report->exit.how = EXITED;
    report->complete = true;
    report->threads = report->processes = 1;
    for (int key = 0; key < BY_KEY_COUNT; key++)
        report->by[key].present = run->by[key];

    struct dispatcher *dispatcher = dispatcher_create(report, &run->options);
    assert_non_null(dispatcher);
    for (uint32_t i = 0; stream[i].bytes; i++) {
        const struct canned *item = &stream[i];
        uint32_t first = 0;

        assert_true(i < COUNT_OF(insns));
        while (strcmp(stream[first].bytes, item->bytes) != 0 ||
               stream[first].module != item->module)
            first++;
        if (first == i) {
            insns[i] = (struct xtrace_insn){address, decode_hex(item->bytes),
                                            &modules[item->module].record, address, i};
            address += insns[i].op->length;
        }
        dispatcher_tally(dispatcher,
                         &(struct xtrace_tally){.insn = &insns[first],
                                                .thread = &threads[item->thread].thread,
                                                .executions = item->executions,
                                                .taken = item->taken,
                                                .rounds = item->rounds,
                                                .idle = item->idle,
                                                .lanes = item->lanes},
                         true);
    }
    dispatcher_conclude(dispatcher);
    dispatcher_destroy(dispatcher);
}

uint64_t value_at(const struct counts *counts, const char *path)
{
    uint64_t value = 0;

    if (!counts_find(counts, path, &value))
        fail_msg("nothing at %s", path);
    return value;
}

static char capture_buffer[16384];

FILE *capture(void)
{
    return fmemopen(capture_buffer, sizeof capture_buffer, "w");
}

const char *captured(FILE *stream)
{
    assert_int_equal(fclose(stream), 0);
    return capture_buffer;
}
