#include "engine/cache/translate/model_routines.h"

#include <limits.h>

#include "engine/cache/translate/model_list.h"
#include "engine/cache/translate/routines.h"

#define SEARCH_REGISTERS (BIT(RDX) | BIT(RSI) | BIT(RDI))

enum {
    WORD = sizeof(uint64_t),
    WAY_SIZE_BITS = 4,
    MISSED_SHIFT = CHAR_BIT * offsetof(struct miss_report, missed),
    MOST_SPINS = 4000, // after which the tracer is probably not running at all
};
_Static_assert(MOST_INLINE_WAYS <= 16 && sizeof(struct cache_way) == 1 << WAY_SIZE_BITS,
               "the shifts are right");

struct routine_writer {
    struct emitter emitter;
    struct zone *out;
    enum cache_level level;
    struct first_level cache;
    int32_t line;
    int32_t ranks; // for each time: the number of ways, or more
};

void model_save_flags(struct zone *out)
{
    x86_flags_to_rax(out);
    x86_store(out, SLOT(before), RAX);
}

void model_restore_flags(struct zone *out)
{
    x86_load(out, RAX, SLOT(before));
    x86_flags_from_rax(out);
}

struct x86_address model_find_hint(struct zone *out, enum cache_level level, unsigned line_bits,
                                   enum general address)
{
    struct x86_address hint = x86_slot(FRONT_SLOT(hints) + level * HINT_COUNT * sizeof(uint32_t));

    x86_extract_bits(out, address, line_bits, HINT_BITS);
    hint.index = RAX;
    hint.scale = sizeof(uint32_t);
    return hint;
}

static struct x86_address at_tag(void)
{
    return x86_at(RSP, STACKED_TAG * WORD);
}

// Jumps on a condition, to where `land` is called with the result.
static uint32_t jump_later(struct zone *out, int condition)
{
    return x86_jump(out, condition, out->at);
}

static void land(struct zone *out, uint32_t site)
{
    x86_redirect(out->arena, site, out->at);
}

static void stamp_way(struct zone *out)
{
    x86_count_up(out, RCX);
    x86_store_at(out, WAY_TIME, RCX);
}

// Returns the site of a jump that is taken if the check's bytes lie in two lines.
static uint32_t jump_if_two_lines(const struct routine_writer *writer)
{
    struct zone *out = writer->out;

    x86_load_at(out, RAX, at_tag(), 1);
    x86_compute_value(out, X86_AND, RAX, MOST_CHECKED_BYTES - 1);
    x86_compute_with(out, X86_ADD, RAX, R11);
    x86_compute_with(out, X86_XOR, RAX, R11);
    x86_compute_value(out, X86_CMP, RAX, writer->line);
    return jump_later(out, X86_NOT_BELOW);
}

// Leaves in rdx the start of the address's line, or of the next.
static void find_start(const struct routine_writer *writer, unsigned further)
{
    x86_offset(writer->out, RDX, R11, (int32_t)further * writer->line);
    x86_compute_value(writer->out, X86_AND, RDX, -writer->line);
}

static struct x86_address find_hint(const struct routine_writer *writer)
{
    return model_find_hint(writer->out, writer->level, writer->cache.line_bits, RDX);
}

// Leaves in rax the offset of the set of the line in rdx.
static void find_set(const struct routine_writer *writer)
{
    const struct first_level *cache = &writer->cache;

    x86_extract_bits(writer->out, RDX, cache->line_bits, __builtin_popcount(cache->set_mask));
    x86_multiply(writer->out, RAX, cache->way_count * sizeof(struct cache_way));
}

// A field of a way of that set.
static struct x86_address in_set(const struct routine_writer *writer, unsigned way, size_t field)
{
    return x86_at_slot(RAX, HINT_BIAS + (writer->cache.first_way + way) * sizeof(struct cache_way) +
                                field);
}

// Turns a way's time into its rank, which has the way's number below the time.
static void rank_way(const struct routine_writer *writer, enum general reg, unsigned way)
{
    if (writer->ranks > 8)
        x86_compute_with(writer->out, X86_ADD, reg, reg);
    x86_load_address(writer->out, reg,
                     (struct x86_address){.index = reg, .scale = 8, .displacement = (int32_t)way});
}

static void keep_least(struct zone *out, enum general least, enum general other)
{
    x86_compute_with(out, X86_CMP, other, least);
    x86_move_if(out, X86_BELOW, least, other);
}

// Turns the rank in rsi into the slot of its way.
static void find_ranked_way(const struct routine_writer *writer)
{
    x86_compute_value(writer->out, X86_AND, RSI, writer->ranks - 1);
    x86_shift(writer->out, RSI, WAY_SIZE_BITS);
    x86_load_address(writer->out, RSI, x86_at_sum(RAX, RSI, in_set(writer, 0, 0).displacement));
}

// Leaves in rsi the slot of the set's oldest way. Two halves are searched side by side.
static void find_oldest(const struct routine_writer *writer)
{
    for (unsigned way = 0; way < writer->cache.way_count; way++) {
        enum general least = way % 2 ? RDI : RSI, rank = way < 2 ? least : RDX;

        x86_load_at(writer->out, rank, in_set(writer, way, offsetof(struct cache_way, time)), WORD);
        rank_way(writer, rank, way);
        if (rank != least)
            keep_least(writer->out, least, rank);
    }
    if (writer->cache.way_count > 1)
        keep_least(writer->out, RSI, RDI);
    find_ranked_way(writer);
}

// As first_level_misses_line, for the line in rdx, but changes nothing. Leaves in rsi the slot of
// the way that has the line or is to get it, and in rdi 1 for a miss or else 0.
static void search_set(const struct routine_writer *writer)
{
    struct zone *out = writer->out;

    find_set(writer);
    for (unsigned way = 0; way < writer->cache.way_count; way++) {
        enum general rank = way ? RDI : RSI;

        x86_load_at(out, rank, in_set(writer, way, offsetof(struct cache_way, time)), WORD);
        x86_compare(out, RDX, in_set(writer, way, offsetof(struct cache_way, start)), WORD);
        x86_load_if(out, X86_EQUAL, rank, x86_slot(SLOT(zero)));
        rank_way(writer, rank, way);
        if (way)
            keep_least(out, RSI, RDI);
    }
    x86_set(out, RDI, 0);
    x86_compute_value(out, X86_CMP, RSI, writer->ranks);
    x86_compute_value(out, X86_SBB, RDI, -1);
    find_ranked_way(writer);
}

// Writes a report at the head, which it leaves in rax. rdi has the bits of the lines that were
// missed, in the place that they have in the report's first word.
static void draft_report(struct zone *out)
{
    x86_load(out, RAX, SLOT(head));
    x86_prefetch(out, x86_at_slot(RAX, RING_PREFETCH_BYTES));
    x86_load_at(out, RDX, at_tag(), sizeof(uint32_t));
    x86_compute_with(out, X86_OR, RDX, RDI);
    x86_store_at(out, x86_at_slot(RAX, offsetof(struct miss_report, tag)), RDX);
    x86_store_at(out, x86_at_slot(RAX, offsetof(struct miss_report, address)), R11);
}

static void move_head_to_rax(struct routine_writer *writer)
{
    x86_store(writer->out, SLOT(head), RAX);
    emit_state_in(&writer->emitter, STATE_CHECKING, NULL, 1);
}

// Puts a line into the way in rsi. The line goes in before its time, so that a search which is made
// in between finds that way again.
static void fill_way(const struct routine_writer *writer, unsigned further)
{
    struct zone *out = writer->out;

    find_start(writer, further);
    x86_move(out, RAX, RSI, WORD);
    x86_store_at(out, WAY_START, RDX);
    stamp_way(out);
    x86_store_low_at(out, find_hint(writer), RSI);
}

// What is written next is reached by a jump, with the same state as before this.
static void write_return(const struct routine_writer *writer)
{
    struct emitter emitter = writer->emitter;

    emit_restore(&emitter, SEARCH_REGISTERS);
    x86_return_dropping(writer->out, WORD);
    zone_add_state(writer->out, writer->emitter.state);
}

// If no answer comes, the thread traps, and the tracer finishes the exit.
static void wait_for_room(struct zone *out, uint32_t onward)
{
    x86_store_u32(out, SLOT(request), REQUEST_ROOM);
    x86_store_value_at(out, x86_slot(SLOT(answer)), ANSWER_AWAITED);
    x86_set(out, RAX, MOST_SPINS);

    uint32_t spin = out->at;
    x86_pause(out);
    x86_compute_at(out, X86_CMP, x86_slot(SLOT(answer)), ANSWER_AWAITED, WORD);
    x86_jump(out, X86_NOT_EQUAL, onward);
    x86_compute_at(out, X86_CMP, x86_slot(SLOT(patience)), 0, sizeof(uint32_t));
    uint32_t pointless = jump_later(out, X86_EQUAL);
    x86_compute_value(out, X86_SUB, RAX, 1);
    x86_jump(out, X86_NOT_EQUAL, spin);
    land(out, pointless);
    x86_trap(out);
}

// What is written next is reached by a jump, with nothing reported.
static void write_return_with_room(struct routine_writer *writer)
{
    struct zone *out = writer->out;

    x86_load_u8(out, RAX, SLOT(head) + 2);
    x86_compute_at(out, X86_CMP, x86_at_slot(RAX, SLOT(is_past_block)), 0, 1);

    uint32_t is_full = jump_later(out, X86_NOT_EQUAL), onward = out->at;
    write_return(writer);
    land(out, is_full);
    wait_for_room(out, onward);
    emit_state_in(&writer->emitter, STATE_CHECKING, NULL, 0);
}

// The line is mostly missing. If not, another has taken its hint.
static void check_one_line(struct routine_writer *writer)
{
    struct zone *out = writer->out;
    uint32_t is_there[MOST_INLINE_WAYS];
    const unsigned way_count = writer->cache.way_count;

    find_start(writer, 0);
    find_set(writer);
    for (unsigned way = 0; way < way_count; way++) {
        x86_compare(out, RDX, in_set(writer, way, offsetof(struct cache_way, start)), WORD);
        is_there[way] = jump_later(out, X86_EQUAL);
    }
    find_oldest(writer);
    x86_set(out, RDI, UINT64_C(1) << MISSED_SHIFT);
    draft_report(out);
    x86_offset(out, RAX, RAX, sizeof(struct miss_report));
    move_head_to_rax(writer);
    fill_way(writer, 0);
    write_return_with_room(writer);

    for (unsigned way = 0; way < way_count; way++)
        land(out, is_there[way]);
    search_set(writer);
    fill_way(writer, 0);
    write_return(writer);
}

// Returns if both hints are right. A stamp that is made twice does no harm, so none of this counts
// as an effect.
static void try_both_hints(const struct routine_writer *writer)
{
    struct zone *out = writer->out;
    uint32_t is_wrong[2];

    for (unsigned further = 0; further < 2; further++) {
        find_start(writer, further);
        x86_load_at(out, RAX, find_hint(writer), sizeof(uint32_t));
        x86_compare(out, RDX, WAY_START, WORD);
        is_wrong[further] = jump_later(out, X86_NOT_EQUAL);
        stamp_way(out);
    }
    write_return(writer);
    land(out, is_wrong[0]);
    land(out, is_wrong[1]);
}

// Both lines are looked for before either is filled in, so that there is one report.
static void check_two_lines(struct routine_writer *writer)
{
    struct zone *out = writer->out;

    try_both_hints(writer);
    find_start(writer, 1);
    search_set(writer);
    x86_store(out, SLOT(second_way), RSI);
    x86_shift(out, RDI, 1);
    x86_store(out, SLOT(second_missed), RDI);
    find_start(writer, 0);
    search_set(writer);
    x86_compute(out, X86_OR, RDI, x86_slot(SLOT(second_missed)));
    x86_shift(out, RDI, MISSED_SHIFT);

    draft_report(out);
    x86_offset(out, RDX, RAX, sizeof(struct miss_report));
    x86_compute_value(out, X86_CMP, RDI, 0);
    x86_move_if(out, X86_NOT_EQUAL, RAX, RDX); // the report stands only if there was a miss
    move_head_to_rax(writer);

    fill_way(writer, 0);
    x86_load(out, RSI, SLOT(second_way));
    fill_way(writer, 1);
    write_return_with_room(writer);
}

static void write_check_routine(struct translator *translator, struct zone *out,
                                enum cache_level level)
{
    const struct model_settings *settings = translator->sink->inline_models->settings;
    struct routine_writer writer = {
        .emitter = {.translator = translator, .out = out},
        .out = out,
        .level = level,
        .cache = first_level_of(settings, level),
        .line = (int32_t)settings->shapes[level].line,
        .ranks = settings->shapes[level].ways > 8 ? 16 : 8,
    };

    translator->routines.check[level] = out->at;
    emit_state_in(&writer.emitter, STATE_CHECKING, NULL, 0);
    emit_spill(&writer.emitter, SEARCH_REGISTERS);

    uint32_t has_two_lines = jump_if_two_lines(&writer);
    check_one_line(&writer);
    land(out, has_two_lines);
    check_two_lines(&writer);
}

void model_routines_write(struct translator *translator)
{
    const struct inline_models *models = translator->sink->inline_models;
    struct zone out = {&translator->arena, ROUTINES_FOR_MODELS, ARENA_SYSCALL_TABLE};

    if (!models || !models->settings->caches)
        return;
    write_check_routine(translator, &out, LEVEL_I1);
    write_check_routine(translator, &out, LEVEL_D1);
    model_list_write_routine(translator, &out);
}
