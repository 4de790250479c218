// The pages that code was translated from: their bytes, and the fragments that depend on them.
#pragma once

#include "engine/cache/translate/translator.h"
#include "engine/task/task.h"

struct page {
    uint64_t address;
    struct mapping mapping;
    bool fetchable;
    uint64_t read_for; // which translation
    ARRAY(struct fragment *) fragments;
    uint8_t bytes[PAGE_BYTES];
};

// Zeroed but for `space`, it has none.
struct pages {
    struct space *space;
    struct map by_number;
    bool has_generated_code; // some page has had code that is no file's
    uint64_t translation;    // counts the calls of pages_begin
    struct page *latest;     // the last page that this translation depended on, or NULL
};

// These three implement `begin`, `fetch` and `depend` of struct translator_client.
void pages_begin(struct pages *pages);
struct fragment_instr pages_fetch(struct pages *pages, struct fragment *fragment, uint64_t address);
void pages_depend(struct pages *pages, struct fragment *fragment, const struct code *code);

// Frees a page that is in no map, and has the translator, unless it is NULL, drop its fragments.
void page_discard(struct page *page, struct translator *translator);

// The address of a page that was taken to be constant and is no longer as it was read, or 0.
uint64_t pages_find_changed(struct pages *pages);

// Forgets the pages in a range, and has the translator, unless it is NULL, drop the fragments that
// depend on them. False if there were no such pages.
bool pages_forget(struct pages *pages, uint64_t start, uint64_t end, struct translator *translator);
// Forgets all pages, and leaves it ready for use.
void pages_finish(struct pages *pages);
