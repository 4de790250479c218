#include "engine/cache/runtime/dormant.h"

#include <string.h>

#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/translate/link.h"
#include "symbols/symbols.h"

// Generated code has its names from the process that made it.
static bool can_outlast_process(const struct page *page)
{
    return page->fetchable && !page->mapping.changeable &&
           !symbols_are_generated(page->mapping.module);
}

// The maps must be current.
static const struct mapping *code_at(const struct cache *cache, const struct page *page)
{
    const struct mapping *mapping = maps_find(&cache->space->memory.maps, page->address);

    return mapping && mapping->executable ? mapping : NULL;
}

// The bytes are compared too, since either process may have patched its own copy.
static bool is_same(const struct cache *cache, const struct page *page, const struct mapping *now)
{
    const struct mapping *then = &page->mapping;
    uint8_t bytes[PAGE_BYTES];

    return !now->changeable && now->module == then->module &&
           now->offset - now->start == then->offset - then->start &&
           memory_read(&cache->space->memory, page->address, bytes, sizeof bytes) &&
           !memcmp(bytes, page->bytes, sizeof bytes);
}

void dormant_sort_out(struct cache *cache)
{
    struct map earlier = cache->pages.by_number;

    cache->pages.by_number = (struct map){0};
    maps_refresh(&cache->space->memory.maps);
    MAP_FOR_EACH(entry, &earlier) {
        struct page *page = entry->value;
        const struct mapping *now = code_at(cache, page);

        if (!can_outlast_process(page) || (now && !is_same(cache, page, now))) {
            page_discard(page, &cache->translator);
        } else if (now) {
            map_put(&cache->pages.by_number, entry->key, page);
        } else {
            ARRAY_FOR_EACH(fragment, page->fragments)
                link_suspend(&cache->translator, *fragment);
            ARRAY_PUSH(cache->dormant, page);
        }
    }
    map_finish(&earlier);
}

// Another thread might be stopping for a suspended fragment, and then find no trace of the cause.
static bool may_wake(const struct cache *cache, const struct page *page)
{
    return cache->contexts.all.count - cache->contexts.free.count <= 1 &&
           !map_get(&cache->pages.by_number, page->address / PAGE_BYTES);
}

// False if the page stays dormant.
static bool wake_or_drop(struct cache *cache, struct page *page)
{
    const struct mapping *now = code_at(cache, page);

    if (!now)
        return false;
    if (may_wake(cache, page) && is_same(cache, page, now)) {
        map_put(&cache->pages.by_number, page->address / PAGE_BYTES, page);
        ARRAY_FOR_EACH(fragment, page->fragments)
            link_resume(&cache->translator, *fragment);
    } else {
        page_discard(page, &cache->translator);
    }
    return true;
}

void dormant_review(struct cache *cache, uint64_t start, uint64_t end)
{
    bool has_read_maps = false;

    for (size_t i = cache->dormant.count; i--;) {
        struct page *page = cache->dormant.items[i];

        if (page->address < start || page->address >= end)
            continue;
        if (!has_read_maps)
            maps_refresh_up_to(&cache->space->memory.maps, end - 1);
        has_read_maps = true;
        if (wake_or_drop(cache, page))
            cache->dormant.items[i] = cache->dormant.items[--cache->dormant.count];
    }
}

void dormant_finish(struct cache *cache)
{
    ARRAY_FOR_EACH(page, cache->dormant)
        page_discard(*page, &cache->translator);
    ARRAY_FINISH(cache->dormant);
}
