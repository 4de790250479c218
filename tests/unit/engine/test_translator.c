// The translator as a library: bytes in; fragments, code and a state map out. Nothing is run.
#include "canned_client.h"
#include "decode/decode.h"
#include "engine/cache/translate/link.h"
#include "engine/cache/translate/store_check.h"
#include "engine/code/decline.h"
#include "unit.h"

static struct canned_client one, other;

#define LOAD(client, detail, program) canned_client_init(client, detail, program, sizeof(program))

static const uint8_t loop[] = {
    0xb9, 10,   0,    0, 0, // 0: mov ecx, 10
    0x48, 0x01, 0xd8,       // 5: add rax, rbx
    0xff, 0xc9,             // 8: dec ecx
    0x75, 0xf9,             // 10: jnz 5
    0x0f, 0x05,             // 12: syscall
};

static const uint8_t calls[] = {
    0xe8, 2,    0, 0, 0, // 0: call 7
    0xff, 0xe0,          // 5: jmp rax
    0xeb, 1,             // 7: jmp 10
    0xcc,                // 9: int3
    0xc3,                // 10: ret
};

static const uint8_t mixture[] = {
    0x48, 0x8b, 0x05, 0, 1, 0, 0, // mov rax, [rip+0x100]
    0x49, 0x01, 0xc3,             // add r11, rax
    0x48, 0x89, 0x0f,             // mov [rdi], rcx
    0x74, 0x20,                   // jz out of the program
    0xf3, 0xa4,                   // rep movsb
    0x50,                         // push rax
    0xe8, 1,    0,    0, 0,       // call past the nop
    0x90,                         // nop
    0x31, 0xd2,                   // xor edx, edx
    0xff, 0x13,                   // call [rbx]
};

static struct fragment *translate(struct canned_client *client, unsigned offset)
{
    assert_true(link_has_room(&client->translator));
    return link_fragment(&client->translator, PROGRAM_START + offset);
}

static void check_exit(const struct exit *exit, enum exit_kind kind, unsigned done, unsigned target)
{
    assert_int_equal(exit->kind, kind);
    assert_int_equal(exit->done, done);
    assert_int_equal(exit->target, PROGRAM_START + target);
}

// Where the jump with this site leads.
static uint32_t destination(const struct canned_client *client, uint32_t site)
{
    uint32_t distance;

    memcpy(&distance, client->translator.arena.bytes + site, sizeof distance);
    return site + sizeof distance + distance;
}

// How many instructions of the last fragment's code have this in their text.
static unsigned count_in_code(const struct canned_client *client, const struct fragment *fragment,
                              const char *part)
{
    unsigned count = 0;

    for (uint32_t place = fragment->entry; place < client->end;) {
        char text[DECODE_TEXT_SIZE];

        place += decode_bytes_text(client->translator.arena.bytes + place, client->end - place,
                                   place, text);
        count += strstr(text, part) != NULL;
    }
    return count;
}

static void a_path_falls_through_branches_up_to_a_system_call(void **state)
{
    (void)state;
    LOAD(&one, DETAIL_TALLIES, loop);

    struct fragment *fragment = translate(&one, 0);
    assert_int_equal(fragment->instr_count, 4);
    assert_int_equal(fragment->exit_count, 2);
    check_exit(&fragment->exits[0], EXIT_SIDE, 4, 5);
    check_exit(&fragment->exits[1], EXIT_SYSCALL, 4, 12);
    assert_true(fragment->exits[0].taken && !fragment->exits[1].taken);
    assert_ptr_equal(translate(&one, 0), fragment);
    canned_client_finish(&one);
}

static void a_path_follows_calls_and_jumps_up_to_a_return(void **state)
{
    (void)state;
    LOAD(&one, DETAIL_TALLIES, calls);

    struct fragment *fragment = translate(&one, 0);
    assert_int_equal(fragment->instr_count, 3);
    assert_int_equal(fragment_address(fragment, 1), PROGRAM_START + 7);
    assert_int_equal(fragment_address(fragment, 2), PROGRAM_START + 10);
    assert_int_equal(fragment->exit_count, 2);
    check_exit(&fragment->exits[0], EXIT_RETURN_STUB, 1, 5);
    assert_int_equal(fragment->exits[1].kind, EXIT_INDIRECT);
    assert_int_equal(fragment->exits[1].done, 3);
    canned_client_finish(&one);
}

static void an_exit_is_linked_until_its_target_is_dropped(void **state)
{
    (void)state;
    LOAD(&one, DETAIL_TALLIES, loop);

    struct exit *exit = &translate(&one, 0)->exits[0];
    assert_int_equal(destination(&one, exit->site), exit->unlinked);

    uint32_t place = link_exit(&one.translator, exit);
    struct fragment *body = translate(&one, 5);
    assert_int_not_equal(place, exit->unlinked);
    assert_int_equal(destination(&one, exit->site), place);
    assert_true(body->exits[0].linked); // to itself

    link_drop(&one.translator, body);
    assert_int_equal(destination(&one, exit->site), exit->unlinked);
    assert_ptr_not_equal(translate(&one, 5), body);
    canned_client_finish(&one);
}

// Whether the code at a place is the instruction at which the state map says the program stands.
static bool is_programs_own(const struct arena *arena, const struct state_entry *entry,
                            uint32_t place)
{
    if (entry->kind > STATE_WORKING)
        return false;

    unsigned done = entry->kind == STATE_COPIED ? state_instrs_done(entry, place) : entry->done;
    if (done == entry->fragment->instr_count)
        return false;

    const struct code *code = entry->fragment->instrs[done].code;
    const struct shape *shape = code_shape(code);
    return !memcmp(arena->bytes + place, code->bytes,
                   shape->rip_relative ? shape->modrm_at : shape->length);
}

// A thread can stop between any two instructions, and must then have all its registers somewhere.
static void check_state_map(const struct canned_client *client, const struct fragment *fragment)
{
    const struct arena *arena = &client->translator.arena;

    assert_int_equal(arena_find_state(arena, arena->address + fragment->entry)->offset,
                     fragment->entry);
    for (uint32_t place = fragment->entry; place < client->end;) {
        const struct state_entry *entry = arena_find_state(arena, arena->address + place);
        struct shape shape = shape_of(arena->bytes + place, client->end - place);

        assert_non_null(entry);
        assert_int_not_equal(shape.kind, SHAPE_UNKNOWN);
        if (entry->kind <= STATE_ARRIVING)
            assert_ptr_equal(entry->fragment, fragment);
        else if (entry->kind <= STATE_LEFT)
            assert_ptr_equal(entry->exit->from, fragment);
        if (!is_programs_own(arena, entry, place)) {
            assert_int_not_equal(entry->kind, STATE_COPIED);
            assert_int_equal(shape.written & ~entry->spilled & ~BIT(RSP), 0);
        }
        for (unsigned byte = 1; byte < shape.length; byte++)
            assert_ptr_equal(arena_find_state(arena, arena->address + place + byte), entry);
        place += shape.length;
    }
}

static void the_state_map_accounts_for_every_byte_and_register(void **state)
{
    (void)state;
    for (enum detail detail = DETAIL_TALLIES; detail <= DETAIL_ADDRESSES; detail++) {
        for (int is_changeable = 0; is_changeable < 2; is_changeable++) {
            LOAD(&one, detail, mixture);
            one.is_changeable = is_changeable;

            struct fragment *fragment = translate(&one, 0);
            assert_int_equal(fragment->instr_count, 9);
            check_state_map(&one, fragment);
            assert_null(arena_find_state(&one.translator.arena, PROGRAM_START));
            canned_client_finish(&one);
        }
    }
}

static void what_cannot_run_from_a_copy_is_declined(void **state)
{
    static const struct {
        uint8_t bytes[5]; // a nop, and the instruction
        size_t size;
        enum decline reason;
    } cases[] = {
        {{0x90, 0x65, 0x48, 0x8b, 0x00}, 5, DECLINE_GS}, // mov rax, gs:[rax]
        {{0x90, 0x9d}, 2, DECLINE_INSTRUCTION},          // popf, which may set the trap flag
        {{0x90, 0xcc}, 2, DECLINE_INSTRUCTION},          // int3
        {{0x90, 0x06}, 2, DECLINE_INSTRUCTION},          // invalid in 64-bit mode
        {{0x90, 0xb8, 0x01}, 3, DECLINE_INSTRUCTION},    // cut off
        {{0x90}, 1, DECLINE_INSTRUCTION},                // nothing to fetch
    };

    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        canned_client_init(&one, DETAIL_TALLIES, cases[i].bytes, cases[i].size);

        struct fragment *before = translate(&one, 0), *at = translate(&one, 1);
        assert_false(before->declined);
        check_exit(&before->exits[0], EXIT_FINAL, 1, 1);
        assert_true(at->declined);
        assert_int_equal(at->declined_for, cases[i].reason);
        assert_int_equal(at->instr_count, 0);
        assert_true(x86_follows_trap(&one.translator.arena, at->entry + 1));
        canned_client_finish(&one);
    }
}

static void only_stores_at_a_plain_address_can_be_checked(void **state)
{
    static const struct {
        uint8_t bytes[8];
        bool can_pass;
    } cases[] = {
        {{0x89, 0x44, 0x8b, 0x08}, true},     // mov [rbx + rcx * 4 + 8], eax
        {{0xff, 0x33}, true},                 // push [rbx]
        {{0xc5, 0xfe, 0x7f, 0x03}, true},     // vmovdqu [rbx], ymm0
        {{0x89, 0x05, 0, 0, 0x10, 0}, true},  // mov [rip + 0x100000], eax
        {{0x89, 0x05, 0, 0x10, 0, 0}, false}, // mov [rip + 0x1000], eax
        {{0x64, 0x89, 0x03}, false},          // mov fs:[rbx], eax
        {{0x67, 0x89, 0x03}, false},          // mov [ebx], eax
        {{0x0f, 0xab, 0x03}, false},          // bts [rbx], eax
        {{0x0f, 0xae, 0x03}, false},          // fxsave [rbx]
        {{0x48, 0x0f, 0xc1, 0x1b}, false},    // xadd [rbx], rbx
        {{0x8f, 0x04, 0x24}, false},          // pop [rsp]
        {{0xc8, 0x00, 0xf0, 0x00}, false},    // enter 0xf000, 0
        {{0xf0, 0xff, 0x03}, false},          // lock inc dword [rbx]
        {{0x0f, 0xa2}, false},                // cpuid
    };

    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        canned_client_init(&one, DETAIL_TALLIES, cases[i].bytes, sizeof cases[i].bytes);

        const struct fragment_instr *store = translate(&one, 0)->instrs;
        assert_int_equal(store_check_can_pass(store, store->code), cases[i].can_pass);
        canned_client_finish(&one);
    }
}

static void a_register_is_checked_once_until_it_changes(void **state)
{
    static const uint8_t program[] = {
        0x89, 0x03,                                  // 0: mov [rbx], eax: checked
        0x89, 0x43, 0x08,                            // 1: mov [rbx + 8], eax
        0x89, 0x83, 0,    0,    1,    0,             // 2: mov [rbx + 0x10000], eax: checked
        0xff, 0xc3, 0x89, 0x03,                      // 3: inc ebx; mov [rbx], eax: checked
        0x50, 0x58, 0x50,                            // 5: push rax; pop rax; push rax
        0x5c, 0x50,                                  // 8: pop rsp; push rax: checked
        0x48, 0xba, 0,    0,    0,    0, 1, 0, 0, 0, // 10: mov rdx, 1 << 32
        0x89, 0x02,                                  // 11: mov [rdx], eax
        0x48, 0xba, 0,    0x10, 0x40, 0, 0, 0, 0, 0, // 12: mov rdx, PROGRAM_START
        0x89, 0x02, 0xc3,                            // 13: mov [rdx], eax: checked; ret
    };
    unsigned checked = 0;

    (void)state;
    LOAD(&one, DETAIL_TALLIES, program);

    struct fragment *fragment = translate(&one, 0);
    store_check_place(fragment, 0, fragment->instr_count);
    for (unsigned i = 1; i < fragment->instr_count; i++)
        checked |= instr_has(&fragment->instrs[i], INSTRUMENT_GUARD) << (i - 1);
    assert_int_equal(checked, 1 << 0 | 1 << 2 | 1 << 4 | 1 << 9 | 1 << 13);
    canned_client_finish(&one);
}

static void stores_to_the_stack_are_checked_together(void **state)
{
    static const uint8_t program[] = {
        0x89, 0x84, 0x24, 0,    0xc0, 0xfe, 0xff, // 0: mov [rsp - 0x14000], eax
        0x55, 0x48, 0x89, 0xe5,                   // 1: push rbp; mov rbp, rsp
        0x48, 0x81, 0xec, 0,    0,    2,    0,    // 3: sub rsp, 0x20000
        0x6a, 0x00,                               // 4: push 0
        0x89, 0x45, 0x18,                         // 5: mov [rbp + 0x18], eax
        0x89, 0xe5, 0x89, 0x45, 0x00,             // 6: mov ebp, esp; mov [rbp], eax: checked
        0x48, 0x83, 0xe4, 0xf0, 0x50, 0xc3,       // 8: and rsp, -16; push rax: checked; ret
    };

    (void)state;
    LOAD(&one, DETAIL_TALLIES, program);

    struct fragment *fragment = translate(&one, 0);
    struct stack_span span = store_check_place(fragment, 0, fragment->instr_count);
    assert_int_equal(span.start, -8 - 0x20000 - 8);
    assert_in_range(span.end, -8 + 0x18 + 4, 0x100);
    for (unsigned i = 1; i < fragment->instr_count; i++)
        assert_int_equal(instr_has(&fragment->instrs[i], INSTRUMENT_GUARD), i == 8 || i == 10);
    canned_client_finish(&one);
}

static void only_changeable_code_compares_its_bytes(void **state)
{
    static const uint8_t program[] = {
        0x48, 0x89, 0x07, 0x90, // 0: mov [rdi], rax; nop
        0x48, 0x89, 0x0e,       // 4: mov [rsi], rcx
        0x90, 0x90, 0x90, 0xc3, // 7: nop; nop; nop; ret
    };

    (void)state;
    LOAD(&one, DETAIL_TALLIES, program);
    assert_int_equal(translate(&one, 0)->exit_count, 1);
    canned_client_finish(&one);

    // Each store may change what follows it.
    LOAD(&one, DETAIL_TALLIES, program);
    one.is_changeable = true;

    struct fragment *fragment = translate(&one, 0);
    assert_int_equal(fragment->exit_count, 4);
    check_exit(&fragment->exits[0], EXIT_STALE, 0, 0);
    check_exit(&fragment->exits[1], EXIT_STALE, 1, 3);
    check_exit(&fragment->exits[2], EXIT_STALE, 3, 7);
    assert_int_equal(count_in_code(&one, fragment, "mov r11d, 0x401007"), 1);
    assert_int_equal(count_in_code(&one, fragment, "cmp"), 0); // the flags are live

    link_exit(&one.translator, &fragment->exits[1]);
    assert_true(fragment->dead);
    canned_client_finish(&one);
}

static void two_translators_share_nothing(void **state)
{
    (void)state;
    LOAD(&one, DETAIL_PATH, loop);
    LOAD(&other, DETAIL_PATH, calls);

    struct fragment *first = translate(&one, 0), *second = translate(&other, 0);
    assert_string_equal(code_insn(first->instrs->code)->op->mnemonic, "mov");
    assert_string_equal(code_insn(second->instrs->code)->op->mnemonic, "call");
    assert_ptr_equal(one.inventory.paths.items[first->path->number], first->path);
    assert_int_equal(second->path->number, 0);
    assert_ptr_equal(other.inventory.paths.items[0], second->path);

    translator_flush(&one.translator);
    assert_null(map_get(&one.translator.fragments, PROGRAM_START));
    canned_client_finish(&one);
    assert_ptr_equal(translate(&other, 0), second);
    check_state_map(&other, translate(&other, 5));
    canned_client_finish(&other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_path_falls_through_branches_up_to_a_system_call),
        cmocka_unit_test(a_path_follows_calls_and_jumps_up_to_a_return),
        cmocka_unit_test(an_exit_is_linked_until_its_target_is_dropped),
        cmocka_unit_test(the_state_map_accounts_for_every_byte_and_register),
        cmocka_unit_test(what_cannot_run_from_a_copy_is_declined),
        cmocka_unit_test(only_stores_at_a_plain_address_can_be_checked),
        cmocka_unit_test(a_register_is_checked_once_until_it_changes),
        cmocka_unit_test(stores_to_the_stack_are_checked_together),
        cmocka_unit_test(only_changeable_code_compares_its_bytes),
        cmocka_unit_test(two_translators_share_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
