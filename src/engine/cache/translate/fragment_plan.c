#include "engine/cache/translate/fragment_plan.h"

#include <string.h>

#include "engine/cache/translate/instrumentation.h"
#include "engine/cache/translate/model_code.h"
#include "engine/cache/translate/record_values.h"
#include "engine/cache/translate/variable_work.h"
#include "engine/code/decline.h"
#include "engine/code/region_marks.h"
#include "engine/code/virtual_time.h"
#include "path/path_layout.h"

// The farther a path runs past conditional branches, the likelier that the rest never runs.
// Path records make that waste dearer, since each instruction is then decoded and laid out.
enum { MOST_BRANCHES = 3, MOST_RECORDED_BRANCHES = 2, LOOK_AHEAD = 6 };
// Recording makes an instruction's code longer, above all a gather's, and a fragment has to fit in
// a unit.
enum { MOST_RECORDED_INSTRS = 40, MOST_RECORDED_LANES = 64 };

enum flags_fate { FLAGS_UNTOUCHED, FLAGS_DEAD, FLAGS_LIVE };

// A fault shows the flags to a handler, and changed code may turn out to read them.
static enum flags_fate fate_of_flags(const struct fragment_instr *instr)
{
    const struct shape *shape = instr->code ? code_shape(instr->code) : NULL;

    if (!shape || instr->changeable || shape->kind != SHAPE_PLAIN || shape->pinned ||
        shape->may_fault || shape->reads_flags)
        return FLAGS_LIVE;
    return shape->replaces_flags ? FLAGS_DEAD : FLAGS_UNTOUCHED;
}

static bool flags_dead_at(struct translator *translator, struct fragment *fragment,
                          uint64_t address)
{
    for (int i = 0; i < LOOK_AHEAD; i++) {
        struct fragment_instr instr =
            translator->client.fetch(translator->client.user, fragment, address);

        if (fate_of_flags(&instr) != FLAGS_UNTOUCHED)
            return fate_of_flags(&instr) == FLAGS_DEAD;
        address = code_next(instr.code);
    }
    return false;
}

static void keep_instrs(struct translator *translator, struct fragment *fragment,
                        const struct fragment_instr *instrs)
{
    enum flags_fate fate = FLAGS_UNTOUCHED;
    size_t size = fragment->instr_count * sizeof *instrs;

    fragment->instrs = memcpy(pool_take(&translator->pool, size), instrs, size);
    for (unsigned i = 0; i < fragment->instr_count; i++) {
        fragment->used |= code_shape(fragment->instrs[i].code)->used;
        if (fate == FLAGS_UNTOUCHED)
            fate = fate_of_flags(&fragment->instrs[i]);
    }
    // As values, flags can be seen that no instruction reads.
    fragment->flags_dead = fate == FLAGS_DEAD && !sink_takes_values(translator->sink);
}

static bool is_on_path(const struct fragment_instr *instrs, unsigned count, uint64_t address)
{
    for (unsigned i = 0; i < count; i++) {
        if (instrs[i].code->insn.address == address)
            return true;
    }
    return false;
}

// Whether the path should go on after a branch, at fragment->end.
static bool goes_on(const struct translator *translator, const struct fragment *fragment,
                    const struct fragment_instr *instrs, unsigned branches)
{
    unsigned most = sink_takes_records(translator->sink) ? MOST_RECORDED_BRANCHES : MOST_BRANCHES;

    return branches < most && !map_get(&translator->fragments, fragment->end) &&
           !is_on_path(instrs, fragment->instr_count, fragment->end);
}

// Whether the instruction must be stepped, and why.
static bool declines(const struct translator *translator, const struct fragment_instr *instr,
                     enum decline *reason)
{
    const struct shape *shape = code_shape(instr->code);

    if (shape->pinned || (shape->kind == SHAPE_SYSCALL && instr->changeable))
        *reason = shape->uses_gs ? DECLINE_GS : DECLINE_INSTRUCTION;
    else if (instr->code->is_mark && (!code_region_mark(instr->code) || translator->coasts))
        *reason = instr->code->is_mark_once ? DECLINE_FIRST_REQUEST : DECLINE_MARK;
    else if (code_is_answered(instr->code) ||
             (translator->is_repeatable && !translator->has_budget &&
              reads_time_stamp(instr->code)))
        *reason = DECLINE_QUERY;
    else if (code_is_newly_beyond(instr->code))
        *reason = DECLINE_BEYOND;
    else if (code_probes(instr->code, translator->sink) & PROBE_FENCE)
        *reason = DECLINE_FENCE;
    else if (sink_takes_addresses(translator->sink) &&
             path_needs_evaluation(code_insn(instr->code)->op))
        *reason = DECLINE_ADDRESS;
    else if (sink_takes_values(translator->sink) && !record_values_can(code_insn(instr->code)->op))
        *reason = DECLINE_VALUES;
    else
        return false;
    return true;
}

unsigned plan_most_instrs(const struct translator *translator)
{
    return sink_takes_records(translator->sink) && !translator->sink->routes ? MOST_RECORDED_INSTRS
                                                                             : FRAGMENT_MOST_INSTRS;
}

static enum exit_kind walk(struct translator *translator, struct fragment *fragment,
                           struct fragment_instr *instrs)
{
    unsigned most_instrs = plan_most_instrs(translator);

    for (unsigned branches = 0; fragment->instr_count < most_instrs;) {
        struct fragment_instr instr =
            translator->client.fetch(translator->client.user, fragment, fragment->end);
        const struct shape *shape = instr.code ? code_shape(instr.code) : NULL;
        bool is_syscall = shape && shape->kind == SHAPE_SYSCALL;
        bool is_made = !fragment->instr_count && key_is_past_syscall(fragment->key);
        enum decline reason = DECLINE_INSTRUCTION;

        if (!shape || declines(translator, &instr, &reason) || (is_made && !is_syscall)) {
            fragment->declined = !fragment->instr_count;
            fragment->declined_for = reason;
            break;
        }
        if (fragment->instr_count &&
            region_edge_lies_between(instrs[fragment->instr_count - 1].code, instr.code))
            break;
        if (is_syscall && !is_made)
            return EXIT_SYSCALL;

        bool is_indirect = shape_is_indirect(shape->kind);
        instr.taken = is_indirect || shape->kind == SHAPE_JUMP || shape->kind == SHAPE_CALL;
        instrs[fragment->instr_count++] = instr;
        if (is_indirect)
            return EXIT_INDIRECT;
        fragment->end = instr.taken ? code_target(instr.code) : code_next(instr.code);
        if (shape->kind == SHAPE_CONDITIONAL || shape->kind == SHAPE_CALL) // for linking its exit
            map_prefetch(&translator->fragments,
                         instr.taken ? code_next(instr.code) : code_target(instr.code));
        branches += shape->kind == SHAPE_CONDITIONAL || shape->kind == SHAPE_LOOP;
        if ((instr.taken || shape->kind == SHAPE_CONDITIONAL) &&
            !goes_on(translator, fragment, instrs, branches))
            break;
    }
    return EXIT_FINAL;
}

// Ends the path before the instruction that has too many lanes, values or checks for it, if any.
static bool cut_to_fit(const struct sink *sink, struct fragment *fragment,
                       const struct fragment_instr *instrs)
{
    for (unsigned i = 0, lanes = 0, words = 0, model_bytes = 0; i < fragment->instr_count; i++) {
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): `fetch` leaves instr_count alone
        if (code_shape(instrs[i].code)->kind == SHAPE_GATHER)
            lanes += code_insn(instrs[i].code)->op->memory->lanes;
        if (sink_takes_values(sink))
            words += path_most_value_words(code_insn(instrs[i].code)->op);
        if (sink->inline_models)
            model_bytes +=
                model_code_most_bytes(sink->inline_models, code_insn(instrs[i].code)->op);
        if (lanes > MOST_RECORDED_LANES || words > MOST_VALUE_WORDS ||
            model_bytes > MOST_MODEL_BYTES) {
            fragment->instr_count = i;
            fragment->end = instrs[i].code->insn.address;
            return true;
        }
    }
    return false;
}

struct fragment_plan plan_finish(struct translator *translator, struct fragment *fragment,
                                 const struct fragment_instr *instrs, enum exit_kind ending)
{
    struct fragment_plan plan = {.ending = ending};

    if (sink_takes_addresses(translator->sink) && cut_to_fit(translator->sink, fragment, instrs))
        plan.ending = EXIT_FINAL;
    keep_instrs(translator, fragment, instrs);
    for (unsigned i = 0; i < fragment->instr_count; i++)
        plan.extra_bytes += instr_is_masked(&instrs[i]) ? MASKED_EXTRA_BYTES : 0;
    plan.flags_dead_at_end = plan.ending == EXIT_FINAL && !fragment->declined &&
                             !sink_takes_values(translator->sink) &&
                             flags_dead_at(translator, fragment, fragment->end);
    instrument_plan(translator, fragment, &plan);
    return plan;
}

struct fragment_plan plan_path(struct translator *translator, struct fragment *fragment)
{
    struct fragment_instr instrs[FRAGMENT_MOST_INSTRS];

    translator->client.begin(translator->client.user);
    fragment->end = key_address(fragment->key);
    return plan_finish(translator, fragment, instrs, walk(translator, fragment, instrs));
}
