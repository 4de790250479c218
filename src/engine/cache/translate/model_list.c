#include "engine/cache/translate/model_list.h"

#include "engine/cache/translate/model_routines.h"

// The caller has spilled rsp and r11.
#define LIST_REGISTERS (BIT(RAX) | BIT(RCX) | BIT(R8) | BIT(R9) | BIT(R10))

// A right prediction raises this in place of a count slot, which spares a jump. Lists have no other
// use for it.
#define IDLE_SLOT SLOT(model_moved)

enum { WORD = sizeof(uint64_t) };

// A list has one or more line items, then any direction items and then any target items. The last
// byte of each says what comes next.
enum item_kind { ITEM_LINE, ITEM_DIRECTION, ITEM_TARGET, ITEM_NONE };

// Making a check again changes nothing, so one that has only hit counts as made from the next item
// on.
//
// Bytes that are expected to lie in one line. A check that often has two lines has an item for its
// first byte and one for its last; if either fails, the whole check is made.
struct line_item {
    uint64_t offset;
    uint32_t tag;
    uint8_t word;        // of the values, which is added to the offset; word 0 is 0 here
    uint8_t most_offset; // in the line, at which the bytes still end there
    uint8_t flags;
    uint8_t next;
};
enum { LINE_IS_DATA = 1, LINE_IS_SECOND = 2 };

struct direction_item {
    uint32_t misses; // see misses_field
    uint16_t row;
    uint8_t taken, next;
};

struct target_item {
    uint32_t misses; // see misses_field
    uint16_t row;
    uint8_t word, next;
};

#define FIELD(item, field) x86_at(R8, offsetof(struct item, field))

static bool needs_sum(const struct cache_step *range)
{
    return range->scale[1] || (range->scale[0] && range->scale[2]);
}

bool model_list_suits(const struct model_settings *settings, const struct path *path,
                      const struct model_work *work)
{
    unsigned words = path->words;

    if (!settings->caches || settings->shapes[LEVEL_I1].line != settings->shapes[LEVEL_D1].line ||
        settings->shapes[LEVEL_D1].line > UINT8_MAX)
        return false;
    for (unsigned i = 0; i < work->check_count; i++) {
        if (work->checks[i].kind != CHECK_PLAIN)
            return false;
        words += needs_sum(&work->checks[i].range);
    }
    return words <= UINT8_MAX;
}

// The item before it learns what comes next.
static void append(struct zone *list, enum item_kind kind, const void *item, size_t size)
{
    if (kind != ITEM_LINE)
        list->arena->bytes[list->at - 1] = kind;
    memcpy(list->arena->bytes + list->at, item, size);
    list->at += size;
}

// An address that takes more than one word is worked out at the exit, and put in a `spare` word.
static void append_check(struct emitter *emitter, const struct exit *exit,
                         const struct cache_check *check, unsigned *spare)
{
    const struct cache_step *range = &check->range;
    struct zone *list = &emitter->translator->arena.literals;
    struct line_item item = {.offset = range->offset,
                             .tag = check->tag,
                             .word = range->word[range->scale[0] ? 0 : 2],
                             .most_offset = (1U << range->line_bits) - range->size,
                             .flags = range->level == LEVEL_D1 ? LINE_IS_DATA : 0};

    if (needs_sum(range)) {
        item.offset = 0;
        item.word = (*spare)++;
        model_code_load_address(emitter, exit, range, 0);
        x86_store(emitter->out, VALUE_SLOT(item.word), R11);
    }
    if (check_often_has_two_lines(check)) {
        item.most_offset = (1U << range->line_bits) - 1;
        append(list, ITEM_LINE, &item, sizeof item);
        item.offset += range->size - 1;
        item.flags |= LINE_IS_SECOND;
    }
    append(list, ITEM_LINE, &item, sizeof item);
}

static uint32_t misses_field(struct translator *translator, uintptr_t miss)
{
    return SLOT_OF_COUNT(model_code_miss_slot(translator, miss)) - IDLE_SLOT;
}

static void append_branches(struct translator *translator, const struct model_steps *steps)
{
    struct zone *list = &translator->arena.literals;

    for (unsigned i = 0; i < steps->direction_count; i++) {
        const struct direction_step *step = &steps->directions[i];
        struct direction_item item = {misses_field(translator, step->miss), step->row,
                                      .taken = step->taken};

        append(list, ITEM_DIRECTION, &item, sizeof item);
    }
    for (unsigned i = 0; i < steps->target_count; i++) {
        const struct target_step *step = &steps->targets[i];
        struct target_item item = {misses_field(translator, step->miss), step->row,
                                   .word = step->word};

        append(list, ITEM_TARGET, &item, sizeof item);
    }
    list->arena->bytes[list->at - 1] = ITEM_NONE;
}

void model_list_emit(struct emitter *emitter, struct exit *exit, const struct model_work *work)
{
    struct translator *translator = emitter->translator;
    struct zone *out = emitter->out, *list = &translator->arena.literals;
    uint16_t kept = emitter->state.spilled & LOOKUP_REGISTERS;
    struct model_code *code = model_code_begin(emitter, exit, BIT(R11), 1);
    unsigned spare = exit->from->path->words;

    zone_reserve(list,
                 (2 * work->check_count + work->steps.direction_count + work->steps.target_count) *
                     sizeof(struct line_item));
    code->list = list->at;

    for (unsigned i = 0; i < work->check_count; i++)
        append_check(emitter, exit, &work->checks[i], &spare);
    append_branches(translator, &work->steps);

    emit_restore(emitter, BIT(RAX));
    emit_spill(emitter, BIT(RSP));
    x86_load(out, RSP, SLOT(model_stack_end));
    x86_address_of(out, R11, code->list);
    x86_redirect(out->arena, x86_call(out), translator->routines.work_list);
    model_code_note_effect(emitter, code);
    emit_restore(emitter, BIT(RSP));
    emit_spill(emitter, kept);
}

unsigned model_list_effects_made(const struct model_work *work, unsigned progress, uint64_t offset)
{
    unsigned made = progress & PROGRESS_EFFECTS;

    if (progress & PROGRESS_PAST_LIST)
        return ALL_EFFECTS;
    if (!(progress & PROGRESS_AT_ITEM))
        return made;
    made++; // the flags
    for (unsigned i = 0; i < work->check_count; i++, made++) {
        size_t size = (1 + check_often_has_two_lines(&work->checks[i])) * sizeof(struct line_item);

        if (offset < size)
            return made;
        offset -= size;
    }
    return made + EFFECTS_PER_BRANCH * (offset / sizeof(struct direction_item));
}

static void at_item(struct emitter *emitter, unsigned effects)
{
    emit_state_in(emitter, STATE_CHECKING, NULL, PROGRESS_IN_LIST | PROGRESS_AT_ITEM | effects);
}

// Compares the kind of the item in hand with another.
static void compare_kind(struct zone *out, enum item_kind kind)
{
    x86_compute_at(out, X86_CMP, x86_at(R8, -1), kind, 1);
}

// Goes on to the next item, and back to `again` if it is of that kind too.
static void end_loop(struct emitter *emitter, enum item_kind kind, int32_t size, uint32_t again)
{
    x86_offset(emitter->out, R8, R8, size);
    at_item(emitter, kind == ITEM_TARGET); // the history has been stored
    compare_kind(emitter->out, kind);
    x86_jump(emitter->out, X86_EQUAL, again);
}

// Returns the site of a jump that is taken unless the item in hand is of that kind.
static uint32_t skip_unless(struct zone *out, enum item_kind kind)
{
    compare_kind(out, kind);
    return x86_jump(out, X86_NOT_EQUAL, out->at);
}

// As try_hint in model_expansion.c. Returns the site of the jump for an item that fails, and sets
// the place at which to go on after that.
static uint32_t write_line_loop(struct emitter *emitter, unsigned line_bits, uint32_t *onward)
{
    struct zone *out = emitter->out;
    uint32_t again = out->at;

    x86_load_at(out, RAX, FIELD(line_item, word), 1);
    x86_load_at(out, R11, FIELD(line_item, offset), WORD);
    x86_compute(out, X86_ADD, R11, x86_in_table(VALUE_SLOT(0), RAX));
    x86_load_at(out, R9, FIELD(line_item, flags), 1);
    x86_compute_value(out, X86_AND, R9, LINE_IS_DATA);
    x86_shift(out, R9, __builtin_ctz(HINT_COUNT * sizeof(uint32_t)));

    struct x86_address hint = model_find_hint(out, LEVEL_I1, line_bits, R11);
    hint.has_base = true;
    hint.base = R9;
    x86_load_at(out, RAX, hint, sizeof(uint32_t));
    x86_compute(out, X86_SUB, R11, WAY_START);
    x86_load_at(out, R10, FIELD(line_item, most_offset), 1);
    x86_compute_with(out, X86_CMP, R11, R10);

    uint32_t fails = x86_jump(out, X86_ABOVE, out->at);
    x86_count_up(out, RCX);
    x86_store_at(out, WAY_TIME, RCX);
    *onward = out->at;
    end_loop(emitter, ITEM_LINE, sizeof(struct line_item), again);
    return fails;
}

static void call_check(struct emitter *emitter, enum cache_level level, uint32_t onward)
{
    struct zone *out = emitter->out;

    x86_redirect(out->arena, x86_call(out), emitter->translator->routines.check[level]);
    at_item(emitter, 1);
    x86_jump(out, X86_ALWAYS, onward);
    at_item(emitter, 0);
}

static void write_failed_line(struct emitter *emitter, uint32_t onward)
{
    struct zone *out = emitter->out;

    at_item(emitter, 0);
    x86_compute(out, X86_ADD, R11, WAY_START);
    x86_load_at(out, RAX, FIELD(line_item, tag), sizeof(uint32_t));
    x86_push(out, RAX);
    x86_compute_value(out, X86_AND, RAX, MOST_CHECKED_BYTES - 1);
    x86_test_bit(out, FIELD(line_item, flags), __builtin_ctz(LINE_IS_SECOND));
    x86_load_if(out, X86_EQUAL, RAX, x86_slot(SLOT(zero)));
    x86_compute_with(out, X86_SUB, R11, RAX);
    x86_compute_value(out, X86_CMP, R9, 0);

    uint32_t is_data = x86_jump(out, X86_NOT_EQUAL, out->at);
    call_check(emitter, LEVEL_I1, onward);
    x86_redirect(out->arena, is_data, out->at);
    call_check(emitter, LEVEL_D1, onward);
}

// Raises the item's count slot unless the zero flag is set. There is no jump: it then raises
// NO_COUNT_SLOT, which means nothing.
// Counts a miss for the item unless the zero flag is set.
static void count_unless_equal(struct zone *out, enum general scratch)
{
    _Static_assert(sizeof(struct target_item) == sizeof(struct direction_item),
                   "both kinds of branch are alike");
    x86_load_at(out, scratch, FIELD(direction_item, misses), sizeof(uint32_t));
    x86_load_if(out, X86_EQUAL, scratch, x86_slot(SLOT(zero)));
    x86_compute_at(out, X86_ADD, x86_at_slot(scratch, IDLE_SLOT), 1, WORD);
}

// The history is in rax, the counter's index in r9 and its value in rcx, and r10 is 1 for a taken
// branch.
static void write_direction_loop(struct emitter *emitter)
{
    struct x86_address counter = x86_at_slot(R9, FRONT_SLOT(predictors.counters));
    struct zone *out = emitter->out;
    uint32_t none = skip_unless(out, ITEM_DIRECTION);

    x86_load_u8(out, RAX, FRONT_SLOT(predictors.history));

    uint32_t again = out->at;
    x86_load_at(out, R9, FIELD(direction_item, row), sizeof(uint16_t));
    x86_compute_with(out, X86_ADD, R9, RAX);
    x86_load_at(out, RCX, counter, 1);
    x86_load_at(out, R10, FIELD(direction_item, taken), 1);
    x86_move(out, R11, RCX, WORD);
    x86_shift(out, R11, -1);
    x86_compute_with(out, X86_CMP, R11, R10);
    count_unless_equal(out, R11);
    at_item(emitter, 1);

    x86_load_address(out, R11, (struct x86_address){false, true, RCX, R10, 2, -1});
    x86_compute_value(out, X86_CMP, R11, 4);
    x86_move_if(out, X86_BELOW, RCX, R11);
    x86_store_byte_at(out, counter, RCX);
    at_item(emitter, 2);

    x86_shift(out, R10, HISTORY_BITS - 1);
    x86_shift(out, RAX, -1);
    x86_compute_with(out, X86_OR, RAX, R10);
    end_loop(emitter, ITEM_DIRECTION, sizeof(struct direction_item), again);
    x86_store(out, FRONT_SLOT(predictors.history), RAX);
    x86_redirect(out->arena, none, out->at);
    at_item(emitter, 1);
}

static void write_target_loop(struct emitter *emitter)
{
    struct x86_address last = x86_in_table(FRONT_SLOT(predictors.targets), R9);
    struct zone *out = emitter->out;
    uint32_t none = skip_unless(out, ITEM_TARGET), again = out->at;

    x86_load_at(out, R9, FIELD(target_item, row), sizeof(uint16_t));
    x86_load_at(out, RAX, FIELD(target_item, word), 1);
    x86_load_at(out, R11, x86_in_table(VALUE_SLOT(0), RAX), WORD);
    x86_compare(out, R11, last, WORD);
    count_unless_equal(out, RAX);
    at_item(emitter, 2);
    x86_store_at(out, last, R11);
    at_item(emitter, 3);
    end_loop(emitter, ITEM_TARGET, sizeof(struct target_item), again);
    x86_redirect(out->arena, none, out->at);
}

// It is called with the list in r11.
void model_list_write_routine(struct translator *translator, struct zone *out)
{
    const struct model_settings *settings = translator->sink->inline_models->settings;
    struct emitter emitter = {.translator = translator, .out = out};
    uint32_t onward;

    translator->routines.work_list = out->at;
    emit_state_in(&emitter, STATE_CHECKING, NULL, PROGRESS_IN_LIST);
    emit_spill(&emitter, LIST_REGISTERS);
    x86_move(out, R8, R11, WORD);
    model_save_flags(out);
    at_item(&emitter, 0);
    x86_store_value_at(out, x86_slot(VALUE_SLOT(0)), 0);
    x86_load(out, RCX, FRONT_SLOT(time));
    x86_compute_at(out, X86_ADD, x86_slot(FRONT_SLOT(time)), 2 * MOST_CHECKS * TIMES_PER_CHECK,
                   WORD);

    uint32_t fails =
        write_line_loop(&emitter, __builtin_ctz(settings->shapes[LEVEL_D1].line), &onward);
    write_direction_loop(&emitter);
    write_target_loop(&emitter);

    struct emitter failing = emitter;
    emit_state_in(&emitter, STATE_CHECKING, NULL, PROGRESS_IN_LIST | PROGRESS_PAST_LIST);
    model_restore_flags(out);
    emit_restore(&emitter, LIST_REGISTERS);
    x86_return(out);
    x86_redirect(out->arena, fails, out->at);
    write_failed_line(&failing, onward);
}
