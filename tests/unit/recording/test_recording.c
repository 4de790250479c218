// Recordings that no engine of today would make: of random path records, and with records from the
// future or past the limits.
#include "../unit.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "decode/decode.h"
#include "recording/differences.h"
#include "recording/player.h"
#include "recording/run_facts.h"
#include "recording/write_code.h"
#include "recording/write_threads.h"

enum {
    INSTRUCTIONS = 12,
    PATHS = 1000, // so many begin at each instruction that some have no rank
    RECORDS = 60000,
};

typedef ARRAY(uint64_t) word_list;

// A recording in memory, from its start to its end.
struct tape {
    int descriptor;
    char path[32];
    struct output_stream output_stream;
    struct chunk_writer chunk_writer;
    struct code_writer code;
    struct report report;
};

static const struct xtrace_process process = {.pid = 1, .path = "app"};
static const struct xtrace_thread thread = {.tid = 1, .process = &process};
static unsigned seed = 1;

static void begin(struct tape *tape)
{
    struct thread_writer threads = {0};

    *tape = (struct tape){.descriptor = memfd_create("tape", 0), .report.engine = "step"};
    snprintf(tape->path, sizeof tape->path, "/proc/self/fd/%d", tape->descriptor);
    assert_true(output_stream_open(&tape->output_stream, tape->path));
    chunk_writer_init(&tape->chunk_writer, &tape->output_stream, PLAIN_VERSION);
    put_start(&tape->chunk_writer.record, &tape->report, 0);
    chunk_writer_event(&tape->chunk_writer, RECORD_START);
    write_thread(&threads, &tape->chunk_writer, &thread);
    thread_writer_finish(&threads);
}

// All that the path records say, with no regard to the numbers of their paths.
static void spell_out(void *user, const struct xtrace_thread *owner, const uint64_t *words,
                      size_t count, bool stepped)
{
    word_list *facts = user;
    const struct path *path;

    for (const uint64_t *at = words; (path = path_of(&test_inventory.paths, at, words + count));
         at += path->words) {
        ARRAY_PUSH(*facts, 2 * owner->tid + stepped);
        for (unsigned i = 1; i < path->words; i++)
            ARRAY_PUSH(*facts, at[i]);
        for (const struct path_instr *instr = path->instrs;
             instr < path->instrs + path->instr_count; instr++)
            ARRAY_PUSH(*facts,
                       instr->insn->address + instr->taken + formula_value(&instr->rsp, at));
        for (unsigned i = 0; i < path->access_count; i++)
            ARRAY_PUSH(*facts, formula_value(&path->accesses[i].address, at));
    }
}

// Returns whether the recording is sound.
static bool end_and_play(struct tape *tape, word_list *facts)
{
    put_end(&tape->chunk_writer.record, &tape->report);
    put_text(&tape->chunk_writer.record, "a field that a later release adds");
    chunk_writer_event(&tape->chunk_writer, RECORD_END);
    chunk_writer_flush(&tape->chunk_writer);
    assert_true(output_stream_close(&tape->output_stream));

    struct player *player = player_create(tape->path, &test_inventory, &tape->report);
    assert_non_null(player);
    player_play(player, &(struct sink){.user = facts, .records = spell_out});

    bool sound = player_conclude(player);
    player_destroy(player);
    chunk_writer_finish(&tape->chunk_writer);
    code_writer_finish(&tape->code);
    close(tape->descriptor);
    return sound;
}

// Of any length, and often small.
static uint64_t random_number(void)
{
    uint64_t bits = (uint64_t)rand_r(&seed) << 42 ^ (uint64_t)rand_r(&seed) << 21 ^ rand_r(&seed);

    return rand_r(&seed) % 2 ? bits >> rand_r(&seed) % 64 : bits % 3;
}

static const struct path *random_path(void)
{
    static const char *const encodings[] = {
        "\xe8\x01\x01\x01\x01", // call
        "\xc3",                 // ret
        "\xff\x14\xd8",         // call [rax+rbx*8]
        "\xf3\xa4",             // rep movsb
        "\x75\x02",             // jnz
        "\xc9",                 // leave
    };
    static struct module module = TEST_MODULE(.path = "[anonymous]");
    static struct xtrace_insn code[INSTRUCTIONS];
    struct path_instr instrs[6];
    size_t count = 1 + rand_r(&seed) % COUNT_OF(instrs);

    for (uint64_t i = 0, address = 0x1000; i < INSTRUCTIONS; address += code[i++].op->length) {
        const char *bytes = encodings[i % COUNT_OF(encodings)];

        if (!code[i].op)
            code[i] = (struct xtrace_insn){
                address, decode(&test_inventory.decoder, (const uint8_t *)bytes, strlen(bytes)),
                &module.record, address, i};
    }
    for (size_t i = 0; i < count; i++)
        instrs[i] = (struct path_instr){.insn = &code[rand_r(&seed) % INSTRUCTIONS],
                                        .taken = rand_r(&seed) % 2,
                                        .probes = rand_r(&seed) % 8 ? 0 : rand_r(&seed) % 32};
    return path_intern(&test_inventory.paths, instrs, count, false, true);
}

static void differences_are_the_same_on_any_cpu(void **state)
{
    enum { COUNT = 8 * 500 + 3 };
    static uint64_t differences[COUNT];
    static uint8_t each[COUNT * LONGEST_NUMBER + DIFFERENCES_SLACK], together[sizeof each];

    (void)state;
    for (size_t i = 0; i < COUNT; i++) {
        differences[i] = i < 128 ? (UINT64_C(1) << i / 2) - i % 2 : random_number();
        differences[i] = rand_r(&seed) % 2 ? -differences[i] : differences[i];
    }

    size_t size = differences_store_each(each, differences, COUNT) - each;
    assert_int_equal(differences_store(together, differences, COUNT) - together, size);
    assert_memory_equal(together, each, size);
}

// Enough chunks to go round the queue several times, on what seem to be three CPUs.
static void a_worker_keeps_the_chunks_in_order(void **state)
{
    word_list played = {0};
    struct tape tape;

    (void)state;
    begin(&tape);
    for (int cpu = 0; cpu < 3; cpu++)
        CPU_SET(cpu, &tape.chunk_writer.queue.cpus);
    while (tape.chunk_writer.chunk_number < 6 * QUEUED_CHUNKS) {
        static uint8_t filling[100000];

        put_bytes(&tape.chunk_writer.record, filling, sizeof filling);
        chunk_writer_event(&tape.chunk_writer, (enum record_kind)UINT8_MAX);
    }
    assert_true(tape.chunk_writer.queue.has_worker);
    assert_true(end_and_play(&tape, &played));
}

static void any_records_come_back(void **state)
{
    const struct path *paths[PATHS];
    word_list given = {0}, played = {0};
    struct tape tape;

    (void)state;
    begin(&tape);
    for (int i = 0; i < PATHS; i++)
        paths[i] = random_path();
    for (int i = 0; i < RECORDS; i++) {
        const struct path *path = paths[rand_r(&seed) % PATHS];
        uint64_t words[MOST_WORDS], *end = words + path->words;
        bool stepped = i % 1000 < 10;

        words[0] = path->number;
        for (uint64_t *word = words + 1; word < end; word++)
            *word = rand_r(&seed) % 2 ? random_number()
                                      : paths[rand_r(&seed) % PATHS]->instrs->insn->address;
        spell_out(&given, &thread, words, path->words, stepped);
        while (chunk_writer_records(&tape.chunk_writer, 0, stepped, words, end) < end)
            write_path(&tape.code, &tape.chunk_writer, path);
    }
    assert_true(tape.chunk_writer.chunk_number > 2);
    assert_true(end_and_play(&tape, &played));
    assert_int_equal(played.count, given.count);
    assert_memory_equal(played.items, given.items, given.count * sizeof *given.items);
    ARRAY_FINISH(given);
    ARRAY_FINISH(played);
}

static void numbers_are_as_specified(void **state)
{
    static const struct {
        uint64_t number;
        size_t size;
        const char *bytes;
    } cases[] = {
        {0, 1, "\x01"},
        {127, 1, "\xff"},
        {128, 2, "\x02\x02"},
        {1 << 14, 3, "\x04\x00\x02"},
        {(UINT64_C(1) << 56) - 1, 8, "\x80\xff\xff\xff\xff\xff\xff\xff"},
        {UINT64_C(1) << 56, 9, "\0\0\0\0\0\0\0\0\x01"},
    };
    uint8_t bytes[LONGEST_NUMBER];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(number_store(bytes, cases[i].number) - bytes, cases[i].size);
        assert_memory_equal(bytes, cases[i].bytes, cases[i].size);
    }
    for (unsigned bit = 0; bit < 64; bit++) {
        const uint8_t *at = bytes, *end = number_store(bytes, UINT64_C(1) << bit);

        assert_int_equal(end - bytes, bit < 56 ? bit / 7 + 1 : 9);
        assert_int_equal(number_load(&at), UINT64_C(1) << bit);
        assert_ptr_equal(at, end);
    }
}

static bool accepts(enum record_kind kind, const uint64_t *fields, size_t count)
{
    struct tape tape;

    begin(&tape);
    for (size_t i = 0; i < count; i++)
        put_number(&tape.chunk_writer.record, fields[i]);
    chunk_writer_event(&tape.chunk_writer, kind);
    return end_and_play(&tape, NULL);
}

#define ACCEPTS(kind, ...) \
    accepts(kind, (uint64_t[]){__VA_ARGS__}, sizeof(uint64_t[]){__VA_ARGS__} / sizeof(uint64_t))

static void only_optional_records_may_be_unknown(void **state)
{
    (void)state;
    assert_true(ACCEPTS(200, 1, 2, 3));
    assert_false(ACCEPTS(100, 1, 2, 3));
}

static void what_is_undefined_or_past_a_limit_is_refused(void **state)
{
    (void)state;
    assert_true(ACCEPTS(RECORD_THREAD, 65536, 2, 0));
    assert_false(ACCEPTS(RECORD_THREAD, 65537, 2, 0));
    assert_false(ACCEPTS(RECORD_THREAD, 0, 2, 0)); // again
    assert_false(ACCEPTS(RECORD_THREAD, 1, 2, 1)); // of no process
    assert_false(ACCEPTS(RECORD_THREAD, 1, 2));
    assert_true(ACCEPTS(RECORD_PATH_RECORDS, 0, 0, 0));
    assert_false(ACCEPTS(RECORD_PATH_RECORDS, 0, 0, 1));
    assert_false(ACCEPTS(RECORD_INSTRUCTION, 0, 0, 0, 0));
    assert_false(ACCEPTS(RECORD_LINE, 0, 0, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_as_specified),
        cmocka_unit_test(differences_are_the_same_on_any_cpu),
        cmocka_unit_test(a_worker_keeps_the_chunks_in_order),
        cmocka_unit_test(any_records_come_back),
        cmocka_unit_test(only_optional_records_may_be_unknown),
        cmocka_unit_test(what_is_undefined_or_past_a_limit_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
