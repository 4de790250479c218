// Lets a hot stretch (guard.c) go on past a store. The stretch lies in a *window* of addresses
// around the page in which it begins. After the store, a few instructions test whether it went to
// that window, and if it may have, the thread leaves for a fragment that compares anew.
#pragma once

#include "engine/cache/translate/emitter.h"

// Whether such a test catches every store that changes `instr`, in a stretch that `head` begins.
bool store_check_protects(const struct fragment_instr *head, const struct fragment_instr *instr);

// Whether that stretch can go on past an instruction that `may_change_code`.
bool store_check_can_pass(const struct fragment_instr *head, struct code *code);

// Offsets from rsp, as it is when a stretch begins. It is empty if they are equal.
struct stack_span {
    int32_t start, end;
};

// Picks the instructions of the stretch from `first` to `end` that need a test in front of them.
// Returns where the rest of its stores go, which the guard must test at once. Calling it again
// changes nothing.
struct stack_span store_check_place(struct fragment *fragment, unsigned first, unsigned end);

// Writes that test, which changes rcx and the flags. Code that close to its stack counts as stale,
// and goes back to a first translation.
void store_check_emit_stack(struct emitter *emitter, const struct fragment_instr *head,
                            struct stack_span span, uint32_t stale);

// Writes the test in front of an instruction that has been picked, with its exit.
void store_check_emit(struct emitter *emitter, struct fragment *fragment, unsigned index);
