// Reads its input as a recording: into a sink that only checks what every sink relies on, and
// through <xtrace/reader.h>.
#include <assert.h>
#include <xtrace/reader.h>

#include "invocation.h"
#include "recording/player.h"
#include "recording/xtr_format.h"
#include "target.h"

// A few bytes can stand for any number of rounds.
enum { MOST_EVENTS = 20000 };

static struct inventory inventory;

// `count` words from `first` on are values of the path's path records, or there are none.
static bool has_words(const struct path *path, unsigned first, unsigned count)
{
    return !count || (first && first + count <= path->words);
}

static void check_formula(const struct path *path, const struct formula *formula)
{
    for (size_t i = 0; i < COUNT_OF(formula->word); i++)
        assert(formula->word[i] < path->words);
}

static void check_instr(const struct path *path, const struct path_instr *instr)
{
    const struct xtrace_op *op = instr->insn->op;

    assert(instr->insn->module->path && op->mnemonic && op->extension);
    assert(op->length && op->length <= XTRACE_MAX_LENGTH);
    assert(instr->first_access + op->memory_count <= path->access_count);
    assert(has_words(path, instr->probed, probe_words(instr->probes)));
    assert(has_words(path, instr->work, op->repeats ? 2 : has_work(op)));
    assert(has_words(path, instr->target, op_is_indirect_branch(op)));
    check_formula(path, &instr->rsp);
}

static void check_path(const struct path *path)
{
    assert(path->instr_count && path->instr_count <= PATH_MOST_INSTRS);
    assert(!path->unfinished || path->instrs[path->instr_count - 1].work);
    for (unsigned i = 0; i < path->instr_count; i++)
        check_instr(path, &path->instrs[i]);
    for (unsigned i = 0; i < path->access_count; i++) {
        const struct path_access *access = &path->accesses[i];

        assert(access->instr < path->instr_count);
        assert(access->operand < path->instrs[access->instr].insn->op->memory_count);
        check_formula(path, &access->address);
    }
    for (unsigned word = 1; word < path->words; word++)
        assert(path->sources[word].instr < path->instr_count);
}

static void check_records(void *user, const struct xtrace_thread *thread, const uint64_t *words,
                          size_t count, bool stepped)
{
    (void)user;
    (void)stepped;
    assert(thread->process->path);
    for (const uint64_t *record = words, *end = words + count; record < end;) {
        const struct path *path = path_of(&inventory.paths, record, end);

        assert(path);
        record += path->words;
    }
}

static void check_notice(void *user, const struct notice *notice)
{
    (void)user;
    assert(notice->thread->process->path && notice->kind <= NOTICE_STRING);
    assert(notice->parent || !notice->shares_memory);
    assert(notice->area.start <= notice->area.end && notice->area.kind < AREA_KINDS);
}

static void play(const char *file)
{
    struct sink sink = {
        .detail = DETAIL_ADDRESSES, .records = check_records, .notice = check_notice};
    struct report report = {0};
    struct player *player = player_create(file, &inventory, &report);

    if (player) {
        player_play(player, &sink);

        bool is_sound = player_conclude(player);
        assert(is_sound || !report.complete);
    }
    for (size_t i = 0; i < inventory.paths.count; i++)
        check_path(inventory.paths.items[i]);
    player_destroy(player);
    report_finish(&report);
    player_release_inventory(&inventory);
}

static void check_event(const struct xtrace_reader *reader, const struct xtrace_event *event)
{
    if (event->insn)
        assert(xtrace_reader_insn(reader, event->insn->number) == event->insn);
    else
        assert(XTRACE_WANTS(event->kind) & (XTRACE_READ_THREADS | XTRACE_READ_SIGNALS));
    if (XTRACE_WANTS(event->kind) & XTRACE_READ_VALUES)
        free(xmemdup(event->bytes, event->size)); // for a sanitizer to check
}

static void pull(const char *file, uint32_t wants)
{
    struct xtrace_reader *reader = xtrace_reader_open(file, wants);
    const struct xtrace_batch *batch;
    const struct xtrace_insn *insn;

    for (size_t count = 0; count < MOST_EVENTS && (batch = xtrace_reader_next(reader));
         count += batch->count) {
        assert(batch->count &&
               xtrace_reader_thread(reader, batch->thread->number) == batch->thread);
        for (const struct xtrace_event *event = batch->events; event < batch->events + batch->count;
             event++)
            check_event(reader, event);
    }
    for (uint32_t number = 0; (insn = xtrace_reader_insn(reader, number)); number++)
        assert(xtrace_reader_describe(reader, insn)->function);
    assert(!xtrace_reader_error(reader) || !xtrace_reader_run(reader)->complete);
    xtrace_reader_close(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct input input;
    const char *file = input_fill(&input, data, size);

    play(file);
    pull(file, XTRACE_READ_INSTRUCTIONS | XTRACE_READ_ACCESSES | XTRACE_READ_PREFETCHES |
                   XTRACE_READ_THREADS | XTRACE_READ_BRANCHES | XTRACE_READ_SIGNALS);
    pull(file, XTRACE_READ_VALUES | (size % 2 ? XTRACE_READ_ACCESSES : 0));
    return 0;
}
