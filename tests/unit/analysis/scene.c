#include "scene.h"

#include <stdio.h>
#include <string.h>

#include "../decode/hex.h"
#include "decode/shape.h"
#include "path/path_layout.h"
#include "symbols/facts.h"

static struct module module = TEST_MODULE(.path = "/bin/app", .inode = 1);
static const struct xtrace_process process = {.pid = 100, .path = "/bin/app"};
const struct thread_record scene_thread = TEST_THREAD(0, 100, &process);

static void adopt_symbols(void)
{
    static const struct {
        uint64_t start;
        const char *name;
    } functions[] = {
        {0x100, "chosen"}, {0x200, "pthread_mutex_lock"}, {0x280, "pthread_mutex_trylock"}};
    struct module_facts facts = {0};

    ARRAY_PUSH(facts.segments, (GElf_Phdr){.p_filesz = 0x1000});
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        ARRAY_PUSH(facts.table.symbols,
                   (struct symbol){functions[i].start, functions[i].start + 0x80, functions[i].name,
                                   .kind = SYMBOL_FUNCTION, .sized = true});
    symbols_adopt(&module.record, &facts);
}

// Records live until the end, as an engine's do.
static const struct xtrace_insn *record_of(const struct canned_step *step)
{
    static struct xtrace_insn records[128];
    static const char *texts[COUNT_OF(records)];
    size_t i = 0;

    if (!texts[0])
        adopt_symbols();
    while (texts[i] && (records[i].address != step->address || strcmp(texts[i], step->bytes) != 0))
        i++;
    assert_true(i + 1 < COUNT_OF(records));
    if (!texts[i])
        records[i] = (struct xtrace_insn){step->address, decode_hex(step->bytes), &module.record,
                                          step->address, i};
    texts[i] = step->bytes;
    return &records[i];
}

#define LOG(scene, ...) \
    snprintf(strchr((scene)->log, '\0'), sizeof(scene)->log - strlen((scene)->log), __VA_ARGS__)

static bool log_events(void *user, const struct xtrace_thread *thread,
                       const struct xtrace_event *events, size_t count)
{
    struct scene *scene = user;

    assert_ptr_equal(thread, &scene_thread.thread);
    for (const struct xtrace_event *event = events; event < events + count; event++) {
        if (event->kind == XTRACE_EVENT_INSTRUCTION && event->insn->op->branch && event->address)
            LOG(scene, "%lx%c%lx ", event->insn->address, event->taken ? '>' : '|', event->address);
        else if (event->kind == XTRACE_EVENT_INSTRUCTION)
            LOG(scene, "%lx ", event->insn->address);
        else if (event->kind <= XTRACE_EVENT_PREFETCH)
            LOG(scene, "%c%lx,%u ", " RWP"[event->kind], event -> address, event -> size);
        else if (event->kind == XTRACE_EVENT_SYNC_ENTER)
            LOG(scene, "%s(%lx) ", event->sync->name, event->sync->object);
        else if (event->kind == XTRACE_EVENT_SYNC_EXIT)
            LOG(scene, "(%lx)=%d,%lu,%lu ", event->sync->object, event->sync->result,
                event->sync->futex_waits, event->sync->waited);
    }
    return true;
}

static bool log_records(void *user, const struct xtrace_thread *thread, const uint64_t *words,
                        size_t count, bool stepped)
{
    const uint64_t *end = words + count;

    (void)thread;
    (void)stepped;
    for (const struct path *path; (path = path_of(&test_inventory.paths, words, end));
         words += path->words)
        LOG((struct scene *)user, "%lx:whole ", path->instrs->insn->address);
    return true;
}

static bool log_part(void *user, const struct xtrace_thread *thread, const uint64_t *record,
                     size_t first_instr, size_t end_instr, uint64_t first_round, uint64_t end_round,
                     bool stepped)
{
    (void)thread;
    (void)stepped;
    LOG((struct scene *)user, "%lx:%zu-%zu,%lu-%ld ",
        test_inventory.paths.items[*record]->instrs->insn->address, first_instr, end_instr,
        first_round, (long)end_round);
    return true;
}

static bool ignore_notice(void *user, const struct notice *notice)
{
    (void)user;
    (void)notice;
    return true;
}

void scene_open(struct scene *scene)
{
    counter_list counters = {&scene->counter, scene->counter != NULL, 1};

    report_init(&scene->report, &counters);
    if (scene->has_calls)
        call_tree_init(&scene->report.calls, &(call_column_list){0});
    scene->dispatcher = dispatcher_create(
        &scene->report, &(struct dispatcher_options){.rep_each = scene->rep_each});
    scene->listener = (struct listener){scene, scene->wants, .events = log_events};
    scene->record_sink = (struct record_sink){
        .user = scene, .records = log_records, .part = log_part, .notice = ignore_notice};
    scene->stream = stream_create(&(struct stream_options){
        .inventory = &test_inventory,
        .dispatcher = scene->dispatcher,
        .listeners = &scene->listener,
        .listener_count = 1,
        .selection = &scene->selection,
        .record_sink = scene->has_record_sink ? &scene->record_sink : NULL,
    });
    scene->sink = stream_sink(scene->stream);
    scene->sink.notice(scene->stream, &(struct notice){NOTICE_THREAD_START, &scene_thread.thread,
                                                       .stack = 0x9000});
}

static uint64_t value_of(const struct source *source, const struct canned_step *step)
{
    switch (source->kind) {
    case SOURCE_REGISTER:
        if (source->which == RSI && strcmp(step->bytes, "0f 05") == 0)
            return step->work; // the futex operation
        return source->which == RSP ? step->rsp : step->value;
    case SOURCE_ADDRESS:
        return step->value + 0x10UL * source->lane;
    case SOURCE_CALLER:
    case SOURCE_TARGET:
        return step->target;
    case SOURCE_LANES:
    case SOURCE_ROUNDS:
        return step->work;
    case SOURCE_CLOCK:
        return step->clock;
    case SOURCE_DOWNWARD:
        return step->downward;
    case SOURCE_RETURN_TIME:
        return step->value + 50;
    default:
        return step->value;
    }
}

void scene_play(struct scene *scene, const struct canned_step *steps, size_t instrs)
{
    ARRAY(uint64_t) words = {0};

    while (steps->bytes) {
        struct path_instr row[PATH_MOST_INSTRS];
        size_t count = 0;

        do {
            const struct xtrace_insn *insn = record_of(&steps[count]);

            row[count] =
                (struct path_instr){insn, .probes = scene->sink.probes(scene->stream, insn),
                                    .taken = steps[count].taken};
        } while (!steps[count++].unfinished && count < instrs && steps[count].bytes);

        static struct path_layout layout;
        struct path laid_out =
            path_lay_out(&layout, row, count, scene->sink.detail == DETAIL_ADDRESSES);
        laid_out.unfinished = steps[count - 1].unfinished;

        const struct path *path = path_adopt(&test_inventory.paths, &laid_out);
        ARRAY_PUSH(words, path->number);
        for (size_t i = 1; i < path->words; i++)
            ARRAY_PUSH(words, value_of(&path->sources[i], &steps[path->sources[i].instr]));
        steps += count;
    }
    scene->sink.records(scene->stream, &scene_thread.thread, words.items, words.count, false);
    ARRAY_FINISH(words);
}

void scene_close(struct scene *scene)
{
    scene->sink.notice(scene->stream,
                       &(struct notice){.kind = NOTICE_THREAD_END, .thread = &scene_thread.thread});
    if (scene->has_calls)
        assert_true(stream_conclude(scene->stream));
    dispatcher_conclude(scene->dispatcher);
    stream_destroy(scene->stream);
    dispatcher_destroy(scene->dispatcher);
    ARRAY_FINISH(scene->selection.functions);
}
