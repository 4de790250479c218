#include "engine/cache/runtime/pages.h"

#include <string.h>

#include "engine/cache/translate/link.h"

void pages_begin(struct pages *pages)
{
    pages->translation++;
    pages->latest = NULL;
}

static void read_page(struct memory *memory, struct page *page)
{
    const struct mapping *mapping = maps_find_code(&memory->maps, page->address);

    // Code that may change must be able to read itself.
    page->fetchable = mapping && (mapping->readable || !mapping->changeable) &&
                      memory_read(memory, page->address, page->bytes, PAGE_BYTES);
    if (page->fetchable)
        page->mapping = *mapping;
}

// The page at an address, read if it is new or can change.
static struct page *page_at(struct pages *pages, uint64_t address)
{
    struct page *page = map_get(&pages->by_number, address / PAGE_BYTES);

    if (!page) {
        page = xreallocarray(NULL, 1, sizeof *page);
        memset(page, 0, offsetof(struct page, bytes));
        page->address = address & -(uint64_t)PAGE_BYTES;
        map_put(&pages->by_number, address / PAGE_BYTES, page);
    }
    if (page->read_for != pages->translation && (!page->fetchable || page->mapping.changeable)) {
        page->read_for = pages->translation;
        read_page(&pages->space->memory, page);
        pages->has_generated_code |= page->fetchable && page->mapping.backing != BACKING_OTHER;
    }
    return page;
}

static struct page *depend_on(struct pages *pages, struct fragment *fragment, uint64_t address)
{
    if (pages->latest && pages->latest->address / PAGE_BYTES == address / PAGE_BYTES)
        return pages->latest;

    struct page *page = page_at(pages, address);
    if (!page->fragments.count || page->fragments.items[page->fragments.count - 1] != fragment)
        ARRAY_PUSH(page->fragments, fragment);
    return pages->latest = page;
}

// Even a private mapping shows what is written to its file, in the pages that it has not copied.
static enum changeability changeability_of(const struct mapping *mapping)
{
    if (!mapping->changeable)
        return UNCHANGEABLE;
    return mapping->backing == BACKING_OTHER ? CHANGEABLE : CHANGEABLE_IN_PLACE;
}

static struct fragment_instr fetch_across(struct pages *pages, struct fragment *fragment,
                                          uint64_t address, const struct page *first)
{
    const struct page *second = depend_on(pages, fragment, first->address + PAGE_BYTES);
    size_t size = second->address - address;
    uint8_t bytes[XTRACE_MAX_LENGTH];

    if (!second->fetchable)
        return (struct fragment_instr){0};
    memcpy(bytes, first->bytes + address % PAGE_BYTES, size);
    memcpy(bytes + size, second->bytes, sizeof bytes - size);
    return (struct fragment_instr){
        .code = space_intern(pages->space, &first->mapping, address, bytes, sizeof bytes),
        .changeable = changeability_of(&first->mapping) == changeability_of(&second->mapping)
                          ? changeability_of(&first->mapping)
                          : CHANGEABLE};
}

static bool is_abort_handler(const struct pages *pages, const struct page *page, uint64_t address)
{
    uint32_t before = 0;

    if (address % PAGE_BYTES >= sizeof before)
        memcpy(&before, page->bytes + address % PAGE_BYTES - sizeof before, sizeof before);
    else
        memory_read(&pages->space->memory, address - sizeof before, &before, sizeof before);
    return before == RSEQ_SIGNATURE;
}

struct fragment_instr pages_fetch(struct pages *pages, struct fragment *fragment, uint64_t address)
{
    const struct page *page = depend_on(pages, fragment, address);
    const uint8_t *bytes = page->bytes + address % PAGE_BYTES;
    size_t size = PAGE_BYTES - address % PAGE_BYTES;

    if (!page->fetchable ||
        (pages->space->reports_aborts && is_abort_handler(pages, page, address)))
        return (struct fragment_instr){0};
    if (size < XTRACE_MAX_LENGTH &&
        !template_find(&pages->space->run->codes->templates, bytes, size)->shape.length)
        return fetch_across(pages, fragment, address, page);
    return (struct fragment_instr){
        .code = space_intern(pages->space, &page->mapping, address, bytes, size),
        .changeable = changeability_of(&page->mapping)};
}

void pages_depend(struct pages *pages, struct fragment *fragment, const struct code *code)
{
    depend_on(pages, fragment, code->insn.address);
    depend_on(pages, fragment, code_next(code) - 1);
}

uint64_t pages_find_changed(struct pages *pages)
{
    uint8_t now[PAGE_BYTES];

    MAP_FOR_EACH(entry, &pages->by_number) {
        const struct page *page = entry->value;

        if (page->fetchable && !page->mapping.changeable &&
            memory_read(&pages->space->memory, page->address, now, sizeof now) &&
            memcmp(now, page->bytes, sizeof now) != 0) {
            // A thread may have been killed in the call that mapped something else there.
            maps_refresh(&pages->space->memory.maps);

            const struct mapping *mapping = maps_find(&pages->space->memory.maps, page->address);
            if (mapping && mapping->executable && !mapping->changeable)
                return page->address;
        }
    }
    return 0;
}

void page_discard(struct page *page, struct translator *translator)
{
    ARRAY_FOR_EACH(fragment, page->fragments) {
        if (translator)
            link_drop(translator, *fragment);
    }
    ARRAY_FINISH(page->fragments);
    free(page);
}

bool pages_forget(struct pages *pages, uint64_t start, uint64_t end, struct translator *translator)
{
    ARRAY(struct page *) found = {0};
    uint64_t first = start / PAGE_BYTES, last = (end - 1) / PAGE_BYTES;

    if (end <= start)
        return false;
    if (last - first < pages->by_number.count) {
        for (uint64_t number = first; number <= last; number++) {
            if (map_get(&pages->by_number, number))
                ARRAY_PUSH(found, map_get(&pages->by_number, number));
        }
    } else {
        MAP_FOR_EACH(entry, &pages->by_number) {
            if (entry->key >= first && entry->key <= last)
                ARRAY_PUSH(found, entry->value);
        }
    }
    ARRAY_FOR_EACH(page, found) {

        map_remove(&pages->by_number, (*page)->address / PAGE_BYTES);
        page_discard(*page, translator);
    }

    bool any = found.count;
    ARRAY_FINISH(found);
    return any;
}

void pages_finish(struct pages *pages)
{
    pages_forget(pages, 0, UINT64_MAX, NULL);
    map_finish(&pages->by_number);
}
