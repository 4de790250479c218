#include "engine/cache/translate/model_routines.h"

#include "engine/cache/translate/routines.h"
#include <limits.h>

#define SEARCH_REGISTERS (BIT(RDX) | BIT(RSI) | BIT(RDI))

enum {
    WORD = sizeof(uint64_t),
    WAY_BITS = 4,
    WAY_SIZE_BITS = 4,
    PREFETCH_BYTES = 1024, // the tracer has the ring's lines, perhaps on a CPU that is far away
};

_Static_assert(MOST_INLINE_WAYS == 1 << WAY_BITS && sizeof(struct cache_way) == 1 << WAY_SIZE_BITS,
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
    x86_shift(out, RAX, -(int)line_bits);
    x86_compute_value(out, X86_AND, RAX, HINT_COUNT - 1);
    hint.scale = sizeof(uint32_t);
    return hint;
}

// Leaves the hinted way in rax, and in r11 how far the address lies past the start of that way's
// line.
static void guess_way(const struct routine_writer *writer, unsigned further)
{
    struct x86_address hint = model_find_hint(writer->out, STACKED_RETURN, writer->level,
                                              writer->cache.line_bits, R11, further);

    x86_load_at(writer->out, RAX, hint, sizeof(uint32_t));
    x86_compute(writer->out, X86_SUB, R11, at_rax(FRONT_SLOT(ways[0].start)));
}

static void stamp_way(struct zone *out)
{
    x86_store_at(out, at_rax(FRONT_SLOT(ways[0].time)), RCX);
    x86_offset(out, RCX, RCX, 1);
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
static void write_guesses(const struct routine_writer *writer)
{
    struct zone *out = writer->out;

    guess_way(writer, 0);
    x86_compute_value(out, X86_CMP, R11, writer->line);
    uint32_t first_is_wrong = jump_later(out, X86_NOT_BELOW);
    x86_compute(out, X86_ADD, R11, at_rax(FRONT_SLOT(ways[0].start)));
    stamp_way(out);
    uint32_t has_second = jump_by_lines(writer, true);
    x86_return_dropping(out, WORD);

    land(out, has_second);
    guess_way(writer, 1);
    x86_compute_value(out, X86_CMP, R11, -writer->line);
    uint32_t second_is_wrong = jump_later(out, X86_BELOW);
    stamp_way(out);
    x86_return_dropping(out, WORD);

    land(out, first_is_wrong);
    land(out, second_is_wrong);
    x86_compute(out, X86_ADD, R11, at_rax(FRONT_SLOT(ways[0].start)));
}

// Leaves in rdx the start of the address's line, or of the next.
static void find_start(const struct routine_writer *writer, unsigned further)
{
    x86_offset(writer->out, RDX, R11, (int32_t)further * writer->line);
    x86_compute_value(writer->out, X86_AND, RDX, -writer->line);
}

// As first_level_misses_line, for the line in rdx, but changes nothing. Leaves in rsi the way that
// has the line or is to get it, and in rdi 1 for a miss or else 0.
static void search_set(const struct routine_writer *writer)
{
    const struct first_level *cache = &writer->cache;
    uint32_t first = cache->first_way * sizeof(struct cache_way);
    struct zone *out = writer->out;

    x86_move(out, RAX, RDX, WORD);
    x86_shift(out, RAX, -(int)cache->line_bits);
    x86_compute_value(out, X86_AND, RAX, (int32_t)cache->set_mask);
    x86_multiply(out, RAX, cache->way_count * sizeof(struct cache_way));
    for (uint32_t i = 0; i < cache->way_count; i++) {
        uint32_t way = first + i * sizeof(struct cache_way);
        enum general rank = i ? RDI : RSI;

        x86_load_at(out, rank, at_rax(FRONT_SLOT(ways[0].time) + way), WORD);
        x86_compare(out, RDX, at_rax(FRONT_SLOT(ways[0].start) + way), WORD);
        x86_load_if(out, X86_EQUAL, rank, at(SLOT(zero)));
        x86_shift(out, rank, WAY_BITS);
        if (!i)
            continue;
        x86_compute_value(out, X86_OR, RDI, (int32_t)i);
        x86_compute_with(out, X86_CMP, RDI, RSI);
        x86_move_if(out, X86_BELOW, RSI, RDI);
    }
    x86_set(out, RDI, 0);
    x86_compute_value(out, X86_CMP, RSI, MOST_INLINE_WAYS);
    x86_compute_value(out, X86_SBB, RDI, -1);
    x86_compute_value(out, X86_AND, RSI, MOST_INLINE_WAYS - 1);
    x86_shift(out, RSI, WAY_SIZE_BITS);
    x86_load_address(out, RSI, x86_at_sum(RAX, RSI, (int32_t)first));
}

// rdi has the bits of the lines that were missed. The head moves only if there are any.
static void write_report(struct routine_writer *writer)
{
    struct zone *out = writer->out;

    x86_load_at(out, RAX, at(SLOT(head)), WORD);
    x86_prefetch(out, at_rax(PREFETCH_BYTES));
    x86_load_at(out, RDX, at_tag(), sizeof(uint32_t));
    x86_shift(out, RDI, CHAR_BIT * offsetof(struct miss_report, missed));
    x86_compute_with(out, X86_OR, RDX, RDI);
    x86_store_at(out, at_rax(offsetof(struct miss_report, tag)), RDX);
    x86_store_at(out, at_rax(offsetof(struct miss_report, address)), R11);
    x86_offset(out, RDX, RAX, sizeof(struct miss_report));
    x86_compute_value(out, X86_CMP, RDI, 0);
    x86_move_if(out, X86_NOT_EQUAL, RAX, RDX);
    x86_store_at(out, at(SLOT(head)), RAX);
    emit_state_in(&writer->emitter, STATE_CHECKING, NULL, 1);
}

// Puts a line into the way in rsi. The line goes in before its time, so that a search which is made
// in between finds that way again.
static void fill_way(const struct routine_writer *writer, unsigned further)
{
    struct zone *out = writer->out;

    find_start(writer, further);
    x86_move(out, RAX, RSI, WORD);
    x86_store_at(out, at_rax(FRONT_SLOT(ways[0].start)), RDX);
    stamp_way(out);
    x86_store_low_at(
        out, model_find_hint(out, STACKED_RETURN, writer->level, writer->cache.line_bits, RDX, 0),
        RSI);
}

// Both lines are looked for before either is filled in, so that there is one report.
static void write_search(struct routine_writer *writer)
{
    struct zone *out = writer->out;

    emit_spill(&writer->emitter, SEARCH_REGISTERS);
    x86_store_value_at(out, at(SLOT(second_missed)), 0);
    uint32_t one_line = jump_by_lines(writer, false);
    find_start(writer, 1);
    search_set(writer);
    x86_store_at(out, at(SLOT(second_way)), RSI);
    x86_shift(out, RDI, 1);
    x86_store_at(out, at(SLOT(second_missed)), RDI);

    land(out, one_line);
    find_start(writer, 0);
    search_set(writer);
    x86_compute(out, X86_OR, RDI, at(SLOT(second_missed)));
    write_report(writer);
    fill_way(writer, 0);
    one_line = jump_by_lines(writer, false);
    x86_load_at(out, RSI, at(SLOT(second_way)), WORD);
    fill_way(writer, 1);

    land(out, one_line);
    emit_restore(&writer->emitter, SEARCH_REGISTERS);
    x86_return_dropping(out, WORD);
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

        translator->routines.check[level] = out.at;
        emit_state_in(&writer.emitter, STATE_CHECKING, NULL, 0);
        write_guesses(&writer);
        write_search(&writer);
    }
}
