#include "engine/cache/translate/model_routines.h"

#include "engine/cache/translate/routines.h"
#include <limits.h>

#define SEARCH_REGISTERS (BIT(RDX) | BIT(RSI) | BIT(RDI))

enum {
    WORD = sizeof(uint64_t),

    WAY_SIZE_BITS = 4,
    UNSURE_JUMPS = 3,
    MISSED_SHIFT = CHAR_BIT * offsetof(struct miss_report, missed),
};

_Static_assert(MOST_INLINE_WAYS <= 16 && sizeof(struct cache_way) == 1 << WAY_SIZE_BITS,
               "the shifts are right");

struct routine_writer {
    struct emitter emitter;
    struct zone *out;
    enum cache_level level;
    struct first_level cache;
    int32_t line;
};

static struct x86_address at(uint32_t slot)
{
    return model_slot(STACKED_RETURN, slot);
}

// A slot that rax is added to.
static struct x86_address at_rax(uint32_t slot)
{
    return model_slot_by(STACKED_RETURN, slot, RAX);
}

static struct x86_address at_tag(void)
{
    return x86_at(RSP, STACKED_TAG * WORD);
}

struct x86_address model_find_hint(struct zone *out, unsigned top, enum cache_level level,
                                   unsigned line_bits, enum general address, unsigned further)
{
    struct x86_address hint =
        model_slot_by(top, FRONT_SLOT(hints) + level * HINT_COUNT * sizeof(uint32_t), RAX);

    if (further)
        x86_offset(out, RAX, address, (int32_t)(further << line_bits));
    else
        x86_move(out, RAX, address, sizeof(uint32_t));
    x86_extract_bits(out, line_bits - 2, (HINT_COUNT - 1) * sizeof(uint32_t));
    return hint;
}

// Leaves the hinted way in rax, and in r11 how far the address lies past the start of that way's
// line.
static void guess_way(const struct routine_writer *writer, unsigned further)
{
    struct x86_address hint = model_find_hint(writer->out, STACKED_RETURN, writer->level,
                                              writer->cache.line_bits, R11, further);

    x86_load_at(writer->out, RAX, hint, sizeof(uint32_t));
    x86_compute(writer->out, X86_SUB, R11, at_rax(WAY_SLOT(start)));
}

static void stamp_way(struct zone *out)
{
    x86_count_up(out, RCX);
    x86_store_at(out, at_rax(WAY_SLOT(time)), RCX);
}

// Jumps on a condition, to where x86_redirect says.
static uint32_t jump_later(struct zone *out, int condition)
{
    return x86_jump(out, condition, out->at);
}

// Returns the site of a jump that is taken if the check's bytes lie in `two` lines, or else in one.
static uint32_t jump_by_lines(const struct routine_writer *writer, bool two)
{
    struct zone *out = writer->out;

    x86_load_at(out, RAX, at_tag(), 1);
    x86_compute_value(out, X86_AND, RAX, MOST_CHECKED_BYTES - 1);
    x86_compute_with(out, X86_ADD, RAX, R11);
    x86_compute_with(out, X86_XOR, RAX, R11);
    x86_compute_value(out, X86_CMP, RAX, writer->line);
    return jump_later(out, two ? X86_NOT_BELOW : X86_BELOW);
}

static void land(struct zone *out, uint32_t site)
{
    x86_redirect(out->arena, site, out->at);
}

// Returns if the hints are right. A stamp that is made twice does no harm, so none of this counts
// as an effect. Falls through with the address in r11.
// Returns if the hints are right. A stamp that is made twice does no harm, so none of this counts
// as an effect. Falls through, with the address in r11, for a line that is surely missing and is
// the only one. Fills in the sites of the jumps that are taken if it takes a search to know.
static void write_guesses(const struct routine_writer *writer, uint32_t unsure[UNSURE_JUMPS])
{
    struct zone *out = writer->out;

    guess_way(writer, 0);
    x86_compute_value(out, X86_CMP, R11, writer->line);
    uint32_t first_is_wrong = jump_later(out, X86_NOT_BELOW);
    x86_compute(out, X86_ADD, R11, at_rax(WAY_SLOT(start)));
    stamp_way(out);
    uint32_t has_second = jump_by_lines(writer, true);
    x86_return_dropping(out, WORD);

    land(out, has_second);
    guess_way(writer, 1);
    x86_compute_value(out, X86_CMP, R11, -writer->line);
    uint32_t second_is_wrong = jump_later(out, X86_BELOW);
    stamp_way(out);
    x86_return_dropping(out, WORD);

    land(out, second_is_wrong);
    x86_compute(out, X86_ADD, R11, at_rax(WAY_SLOT(start)));
    unsure[0] = jump_later(out, X86_ALWAYS);

    // If the hinted way has gone to a line with another hint, the last line with this one has been
    // thrown out, and so have all older ones: they were in the same set.
    land(out, first_is_wrong);
    x86_load_at(out, RAX, at_rax(WAY_SLOT(start)), WORD);
    x86_compute_with(out, X86_ADD, R11, RAX);
    x86_compute_with(out, X86_XOR, RAX, R11);
    x86_compute_value(out, X86_AND, RAX, (HINT_COUNT - 1) * writer->line);
    unsure[1] = jump_later(out, X86_EQUAL);
    unsure[2] = jump_by_lines(writer, true);
}

// Leaves in rdx the start of the address's line, or of the next.
static void find_start(const struct routine_writer *writer, unsigned further)
{
    x86_offset(writer->out, RDX, R11, (int32_t)further * writer->line);
    x86_compute_value(writer->out, X86_AND, RDX, -writer->line);
}

// As first_level_misses_line, for the line in rdx, but changes nothing. Leaves in rsi the hint for
// the way that has the line or is to get it. If the line `may_be_there`, also leaves in rdi 1 for a
// miss or else 0.
static void search_set(const struct routine_writer *writer, bool may_be_there)
{
    const struct first_level *cache = &writer->cache;
    int32_t ranks = cache->way_count > 8 ? 16 : 8; // for each time
    uint32_t first = HINT_BIAS + cache->first_way * sizeof(struct cache_way);
    struct zone *out = writer->out;

    x86_move(out, RAX, RDX, sizeof(uint32_t));
    x86_extract_bits(out, cache->line_bits, cache->set_mask);
    x86_multiply(out, RAX, cache->way_count * sizeof(struct cache_way));
    for (uint32_t i = 0; i < cache->way_count; i++) {
        uint32_t way = first + i * sizeof(struct cache_way);
        enum general rank = i ? RDI : RSI;

        x86_load_at(out, rank, at_rax(WAY_SLOT(time) + way), WORD);
        if (may_be_there) {
            x86_compare(out, RDX, at_rax(WAY_SLOT(start) + way), WORD);
            x86_load_if(out, X86_EQUAL, rank, at(SLOT(zero)));
        }
        if (ranks > 8)
            x86_compute_with(out, X86_ADD, rank, rank);
        x86_load_address(
            out, rank, (struct x86_address){.index = rank, .scale = 8, .displacement = (int32_t)i});
        if (i) {
            x86_compute_with(out, X86_CMP, RDI, RSI);
            x86_move_if(out, X86_BELOW, RSI, RDI);
        }
    }
    if (may_be_there) {
        x86_set(out, RDI, 0);
        x86_compute_value(out, X86_CMP, RSI, ranks);
        x86_compute_value(out, X86_SBB, RDI, -1);
    }
    x86_compute_value(out, X86_AND, RSI, ranks - 1);
    x86_shift(out, RSI, WAY_SIZE_BITS);
    x86_load_address(out, RSI, x86_at_sum(RAX, RSI, (int32_t)first));
}

// Writes a report at the head, which it leaves in rax. rdi has the bits of the lines that were
// missed, in the place that they have in the report's first word.
static void draft_report(struct zone *out)
{
    x86_load_at(out, RAX, at(SLOT(head)), WORD);
    x86_prefetch(out, at_rax(RING_PREFETCH_BYTES));
    x86_load_at(out, RDX, at_tag(), sizeof(uint32_t));
    x86_compute_with(out, X86_OR, RDX, RDI);
    x86_store_at(out, at_rax(offsetof(struct miss_report, tag)), RDX);
    x86_store_at(out, at_rax(offsetof(struct miss_report, address)), R11);
}

static void move_head_to_rax(struct routine_writer *writer)
{
    x86_store_at(writer->out, at(SLOT(head)), RAX);
    emit_state_in(&writer->emitter, STATE_CHECKING, NULL, 1);
}

// Puts a line into the way in rsi. The line goes in before its time, so that a search which is made
// in between finds that way again.
static void fill_way(const struct routine_writer *writer, unsigned further)
{
    struct zone *out = writer->out;

    find_start(writer, further);
    x86_move(out, RAX, RSI, WORD);
    x86_store_at(out, at_rax(WAY_SLOT(start)), RDX);
    stamp_way(out);
    x86_store_low_at(
        out, model_find_hint(out, STACKED_RETURN, writer->level, writer->cache.line_bits, RDX, 0),
        RSI);
}

// What is written next is reached by a jump, with nothing spilled.
static void write_return(struct routine_writer *writer)
{
    emit_restore(&writer->emitter, SEARCH_REGISTERS);
    x86_return_dropping(writer->out, WORD);
    writer->emitter.mirrored = 0;
    emit_state_in(&writer->emitter, STATE_CHECKING, NULL, 0);
}

static void write_sure_miss(struct routine_writer *writer)
{
    struct zone *out = writer->out;

    emit_spill(&writer->emitter, SEARCH_REGISTERS);
    find_start(writer, 0);
    search_set(writer, false);
    x86_set(out, RDI, UINT64_C(1) << MISSED_SHIFT);
    draft_report(out);
    x86_offset(out, RAX, RAX, sizeof(struct miss_report));
    move_head_to_rax(writer);
    fill_way(writer, 0);
    write_return(writer);
}

// Both lines are looked for before either is filled in, so that there is one report.
static void write_search(struct routine_writer *writer)
{
    struct zone *out = writer->out;

    emit_spill(&writer->emitter, SEARCH_REGISTERS);
    x86_store_value_at(out, at(SLOT(second_missed)), 0);
    uint32_t one_line = jump_by_lines(writer, false);
    find_start(writer, 1);
    search_set(writer, true);
    x86_store_at(out, at(SLOT(second_way)), RSI);
    x86_shift(out, RDI, 1);
    x86_store_at(out, at(SLOT(second_missed)), RDI);

    land(out, one_line);
    find_start(writer, 0);
    search_set(writer, true);
    x86_compute(out, X86_OR, RDI, at(SLOT(second_missed)));
    x86_shift(out, RDI, MISSED_SHIFT);
    draft_report(out);
    x86_offset(out, RDX, RAX, sizeof(struct miss_report));
    x86_compute_value(out, X86_CMP, RDI, 0);
    x86_move_if(out, X86_NOT_EQUAL, RAX, RDX); // the report stands only if there was a miss
    move_head_to_rax(writer);
    fill_way(writer, 0);
    one_line = jump_by_lines(writer, false);
    x86_load_at(out, RSI, at(SLOT(second_way)), WORD);
    fill_way(writer, 1);

    land(out, one_line);
    write_return(writer);
}

void model_routines_write(struct translator *translator)
{
    const struct inline_models *models = translator->sink->inline_models;
    struct zone out = {&translator->arena, ROUTINES_FOR_MODELS, ARENA_SYSCALL_TABLE};

    for (enum cache_level level = LEVEL_I1; models && models->settings->caches && level <= LEVEL_D1;
         level++) {
        struct routine_writer writer = {
            .emitter = {.translator = translator, .out = &out},
            .out = &out,
            .level = level,
            .cache = first_level_of(models->settings, level),
            .line = (int32_t)models->settings->shapes[level].line,
        };

        uint32_t unsure[UNSURE_JUMPS];

        translator->routines.check[level] = out.at;
        emit_state_in(&writer.emitter, STATE_CHECKING, NULL, 0);
        write_guesses(&writer, unsure);
        write_sure_miss(&writer);
        for (unsigned i = 0; i < UNSURE_JUMPS; i++)
            land(&out, unsure[i]);
        write_search(&writer);
    }
}
