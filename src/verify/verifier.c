#include "verify/verifier.h"

#include <string.h>

#include "decode/decode.h"
#include "decode/patterns.h"
#include "engine/task/task.h"
#include "output/columns.h"
#include "symbols/symbols.h"
#include "util/message.h"
#include "verify/checks.h"

enum {
    MOST_SHOWN = 20 // instructions whose mismatches are printed
};

// A step does not end where these do. The kernel emulates the first five and goes on through the
// next instruction; the trap aborts a transaction.
static const char unsteppable[] = "sgdt sidt sldt smsw str xbegin";

// What is known of an encoding.
struct known_encoding {
    const struct xtrace_op *reference; // NULL if it cannot be checked
};

struct verifier {
    struct step_observer observer;
    struct decoder *decoder;
    struct map steps;     // those under way, by thread number
    struct map encodings; // by op
    struct map faulty;    // instructions with a mismatch, by number
    struct findings findings;
    struct execution *latest; // the step that has just been checked, if it could be
    uint64_t checked, unchecked, excused, mismatches;
};

static const struct xtrace_op *find_reference(struct verifier *verifier, const struct xtrace_op *op)
{
    struct known_encoding *known = map_get(&verifier->encodings, (uintptr_t)op);

    if (!known) {
        known = xcalloc(1, sizeof *known);
        if (!op->undecoded && !patterns_match(unsteppable, op->mnemonic))
            known->reference = decode_with_zydis(verifier->decoder, op);
        map_put(&verifier->encodings, (uintptr_t)op, known);
    }
    return known->reference;
}

static bool look_at_registers(struct machine *machine, pid_t tid, struct user_regs_struct regs)
{
    const uint16_t selectors[SEGMENT_COUNT] = {regs.es, regs.cs, regs.ss,
                                               regs.ds, regs.fs, regs.gs};

    machine->cpu = registers_to_cpu_state(&regs);
    machine->cpu.vectors = &machine->vectors;
    memcpy(machine->selectors, selectors, sizeof selectors);
    return tracee_get_vectors(tid, &machine->vectors) && tracee_get_x87(tid, &machine->x87);
}

static void look_at_memory(struct execution *execution, const struct thread *thread,
                           enum moment moment)
{
    for (size_t i = 0; i < execution->touch_count; i++) {
        struct touch *touch = &execution->touches[i];

        touch->readable[moment] = memory_read(&thread->process->space->memory, touch->window_start,
                                              touch->window[moment], touch->window_size);
    }
}

static void before_step(void *user, const struct thread *thread)
{
    struct verifier *verifier = user;
    const struct xtrace_op *op = thread->stepping ? code_insn(thread->stepping)->op : NULL;
    const struct xtrace_op *reference = op ? find_reference(verifier, op) : NULL;

    if (!reference)
        return;

    struct execution *execution = xreallocarray(NULL, 1, sizeof *execution);
    execution->op = op;
    execution->reference = reference;
    if (!look_at_registers(&execution->machine[BEFORE], thread->tid, thread->regs)) {
        free(execution);
        return;
    }
    execution_predict(execution);
    look_at_memory(execution, thread, BEFORE);
    map_put(&verifier->steps, thread->record->number, execution);
}

static bool is_shared(const struct maps *maps, const struct touch *touch)
{
    const struct mapping *first = maps_find(maps, touch->address);
    const struct mapping *last = maps_find(maps, touch->address + touch->operand->size - 1);

    return (first && first->shared) || (last && last->shared);
}

static bool others_may_change(const struct thread *thread, const struct touch *touch)
{
    struct space *space = thread->process->space;

    if (!touch)
        return false;
    if (thread->process->threads.count > 1 || space->users > 1)
        return true;
    maps_refresh(&space->memory.maps);
    return is_shared(&space->memory.maps, touch);
}

static void show(const struct xtrace_insn *insn, const struct mismatch *mismatch)
{
    char *place = symbols_describe(insn), text[DECODE_TEXT_SIZE];

    message_error("mismatch at %#lx, %s, `%s`: %s", insn->address, place,
                  decode_text(insn->op, insn->address, text), mismatch->text);
    free(place);
}

static void take_mismatches(struct verifier *verifier, const struct thread *thread)
{
    const struct xtrace_insn *insn = code_insn(thread->stepping);
    bool is_news = !map_get(&verifier->faulty, insn->number) && verifier->faulty.count < MOST_SHOWN;

    ARRAY_FOR_EACH(mismatch, verifier->findings.mismatches) {
        if (others_may_change(thread, mismatch->touches[0]) ||
            others_may_change(thread, mismatch->touches[1])) {
            verifier->excused++;
            continue;
        }
        verifier->mismatches++;
        if (is_news) {
            show(insn, mismatch);
            map_add_key(&verifier->faulty, insn->number);
        }
    }
    findings_clear(&verifier->findings);
}

static void after_step(void *user, const struct thread *thread, const struct user_regs_struct *now,
                       bool trapped)
{
    struct verifier *verifier = user;
    struct execution *execution = map_get(&verifier->steps, thread->record->number);

    free(verifier->latest);
    verifier->latest = NULL;
    if (execution && trapped && look_at_registers(&execution->machine[AFTER], thread->tid, *now)) {
        look_at_memory(execution, thread, AFTER);
        check_execution(execution, &verifier->findings);
        verifier->checked++;
        verifier->latest = execution;
        if (verifier->findings.mismatches.count)
            take_mismatches(verifier, thread);
    } else {
        verifier->unchecked += trapped;
    }
    map_remove(&verifier->steps, thread->record->number);
    if (execution != verifier->latest)
        free(execution);
}

static void after_record(void *user, const struct thread *thread, const struct path *path,
                         const uint64_t *words)
{
    struct verifier *verifier = user;

    if (!verifier->latest || verifier->latest->op != path->instrs->insn->op)
        return;
    check_recorded(verifier->latest, path, words, &verifier->findings);
    if (verifier->findings.mismatches.count)
        take_mismatches(verifier, thread);
}

struct step_observer *verifier_create(struct decoder *decoder)
{
    struct verifier *verifier = xcalloc(1, sizeof *verifier);

    verifier->decoder = decoder;
    verifier->observer = (struct step_observer){verifier, before_step, after_step, after_record};
    return &verifier->observer;
}

void verifier_destroy(struct step_observer *observer)
{
    if (!observer)
        return;

    struct verifier *verifier = observer->user;
    map_finish_and_free(&verifier->steps);
    map_finish_and_free(&verifier->encodings);
    map_finish(&verifier->faulty);
    free(verifier->latest);
    free(verifier);
}

static void add_line(struct columns *columns, uint64_t count, const char *name, const char *meaning)
{
    columns_new_line(columns);
    columns_count(columns, INK_PLAIN, count);
    columns_left(columns, INK_PLAIN, "%s", name);
    columns_left(columns, INK_PLAIN, "%s", meaning);
}

bool verifier_conclude(const struct step_observer *observer)
{
    static const char *const checks[CHECK_COUNT][2] = {
        [CHECK_NEXT_RIP] = {"next rip", "is the predicted one"},
        [CHECK_REGISTER] = {"register", "that changed is listed as written"},
        [CHECK_READ] = {"read", "is in the second decoder's list"},
        [CHECK_READ2] = {"read2", "likewise"},
        [CHECK_WRITE] = {"write", "likewise"},
        [CHECK_READ_WRITE] = {"read-and-write", "likewise"},
        [CHECK_ACCESS_COUNT] = {"access list", "has no other"},
        [CHECK_MAPPED] = {"address", "is mapped"},
        [CHECK_UNCHANGED] = {"read-only", "bytes are unchanged"},
        [CHECK_EXTENT] = {"extent", "bytes around a write are unchanged"},
        [CHECK_LOAD] = {"load", "gave the value at the address"},
        [CHECK_STORE] = {"store", "left its value at the address"},
        [CHECK_REGISTER_VALUE] = {"register value", "is the one that was recorded"},
        [CHECK_ACCESS_VALUE] = {"access value", "likewise"},
    };
    const struct verifier *verifier = observer->user;
    const uint64_t *passed = verifier->findings.passed;
    struct columns columns = {0};
    bool missed = false;

    fprintf(stderr, "\nverify  checks passed in %s steps\n\n", DIGIT_GROUPS(verifier->checked));
    for (int check = 0; check < (passed[CHECK_REGISTER_VALUE] ? CHECK_COUNT : CHECK_REGISTER_VALUE);
         check++)
        add_line(&columns, passed[check], checks[check][0], checks[check][1]);
    if (verifier->excused)
        add_line(&columns, verifier->excused, "undecided", "others can change that memory");
    if (verifier->unchecked)
        add_line(&columns, verifier->unchecked, "unchecked", "steps of undecoded or emulated code");
    columns_write(&columns, stderr, &(struct text_style){0});

    fputs("\n  access kinds never seen:", stderr);
    for (int kind = CHECK_READ; kind <= CHECK_READ_WRITE; kind++) {
        if (!passed[kind])
            fprintf(stderr, "%s %s", missed ? "," : "", checks[kind][0]);
        missed |= !passed[kind];
    }
    fprintf(stderr, "%s\n  mismatches: %s\n", missed ? "" : " none",
            DIGIT_GROUPS(verifier->mismatches));
    return !verifier->mismatches;
}
