#include "analysis/places/places.h"

#include <inttypes.h>

#include "symbols/symbols.h"
#include "util/array.h"
#include "util/map.h"
#include "util/sorted.h"

typedef ARRAY(struct area) area_list;

// Nothing is taken out when it is unmapped, since other threads' accesses may still be on their
// way to us.
struct space_layout {
    struct xtrace_space space;
    size_t threads;
    area_list areas; // by address; what lies between them is heap
};

struct places {
    ARRAY(struct space_layout *) layouts;
    struct map by_thread, by_process; // by their numbers
    uint64_t versions;
};

static struct places *places_of(const struct xtrace_thread *thread)
{
    struct inventory *inventory = inventory_of(thread);

    if (!inventory->places)
        inventory->places = xcalloc(1, sizeof *inventory->places);
    return inventory->places;
}

static struct space_layout *create_layout(struct places *places,
                                          const struct space_layout *original)
{
    struct space_layout *layout = xcalloc(1, sizeof *layout);

    layout->space = (struct xtrace_space){places->layouts.count, ++places->versions};
    if (original) {
        ARRAY_FOR_EACH(area, original->areas)
            ARRAY_PUSH(layout->areas, *area);
    }
    ARRAY_PUSH(places->layouts, layout);
    return layout;
}

static struct space_layout *move_in(const struct xtrace_thread *thread, struct space_layout *layout)
{
    struct places *places = places_of(thread);

    layout->threads++;
    map_put(&places->by_thread, thread->number, layout);
    map_put(&places->by_process, thread->process->number, layout);
    return layout;
}

static struct space_layout *layout_of(const struct xtrace_thread *thread)
{
    struct places *places = places_of(thread);
    struct space_layout *layout = map_get(&places->by_thread, thread->number);

    return layout ? layout : move_in(thread, create_layout(places, NULL));
}

static void move_out(const struct xtrace_thread *thread)
{
    struct space_layout *layout = layout_of(thread);

    if (layout->threads && !--layout->threads)
        ARRAY_FINISH(layout->areas);
}

static struct space_layout *first_layout(struct places *places, const struct notice *start)
{
    struct space_layout *layout = map_get(&places->by_process, start->thread->process->number);

    if (layout)
        return layout;
    if (!start->parent)
        return create_layout(places, NULL);
    return start->shares_memory ? layout_of(start->parent)
                                : create_layout(places, layout_of(start->parent));
}

static struct area area_at(const struct space_layout *layout, uint64_t address)
{
    const struct area *area = sorted_last_up_to(SORTED_BY(layout->areas, start), address);

    return area && address < area->end ? *area : (struct area){.kind = XTRACE_HEAP};
}

static void add_area(struct places *places, struct space_layout *layout, const struct area *added)
{
    const struct area *last = sorted_last_up_to(SORTED_BY(layout->areas, start), added->end - 1);
    area_list areas = {0};

    if (added->start >= added->end ||
        (added->kind == XTRACE_HEAP && (!last || last->end <= added->start)))
        return;
    ARRAY_FOR_EACH(old, layout->areas) {
        struct area before = *old;

        before.end = old->end < added->start ? old->end : added->start;
        if (before.start < before.end)
            ARRAY_PUSH(areas, before);
    }
    if (added->kind != XTRACE_HEAP)
        ARRAY_PUSH(areas, *added);
    ARRAY_FOR_EACH(old, layout->areas) {
        struct area after = *old;

        after.start = old->start > added->end ? old->start : added->end;
        if (after.start < after.end)
            ARRAY_PUSH(areas, after);
    }
    free(layout->areas.items);
    layout->areas = areas;
    layout->space.version = ++places->versions;
}

void places_note(const struct notice *notice)
{
    struct places *places = places_of(notice->thread);

    switch (notice->kind) {
    case NOTICE_THREAD_START:
        move_in(notice->thread, first_layout(places, notice));
        break;
    case NOTICE_THREAD_END:
        move_out(notice->thread);
        break;
    case NOTICE_EXEC:
        move_out(notice->thread);
        move_in(notice->thread, create_layout(places, NULL));
        break;
    case NOTICE_AREA:
        add_area(places, layout_of(notice->thread), &notice->area);
        break;
    default:
        break;
    }
}

const struct xtrace_module *places_module(const struct xtrace_thread *thread, uint64_t address)
{
    return area_at(layout_of(thread), address).module;
}

struct code_place places_code(const struct xtrace_thread *thread, uint64_t address)
{
    struct area area = area_at(layout_of(thread), address);
    const struct xtrace_module *module =
        area.module ? area.module : modules_anonymous(&inventory_of(thread)->modules);

    return (struct code_place){module, symbols_offset(module, address - area.bias)};
}

void places_forget(struct inventory *inventory)
{
    struct places *places = inventory->places;

    if (!places)
        return;
    ARRAY_FOR_EACH(layout, places->layouts) {
        ARRAY_FINISH((*layout)->areas);
        free(*layout);
    }
    ARRAY_FINISH(places->layouts);
    map_finish(&places->by_thread);
    map_finish(&places->by_process);
    free(places);
    inventory->places = NULL;
}

struct xtrace_space xtrace_space(const struct xtrace_thread *thread)
{
    return layout_of(thread)->space;
}

enum xtrace_area xtrace_area(const struct xtrace_thread *thread, uint64_t address)
{
    return area_at(layout_of(thread), address).kind;
}

// Frees the text.
static uint64_t take_name(char *text)
{
    uint64_t name = xtrace_name(text);

    free(text);
    return name;
}

uint64_t xtrace_data_name(const struct xtrace_thread *thread, uint64_t address)
{
    struct area area = area_at(layout_of(thread), address);
    const char *kind = area.kind == XTRACE_STACK  ? "stack"
                       : area.kind == XTRACE_HEAP ? "heap"
                                                  : "mapping";

    if (area.module)
        return take_name(symbols_describe_data(area.module, address - area.bias));
    return take_name(xasprintf("%s 0x%" PRIx64, kind, address));
}

uint64_t xtrace_function_name(const struct xtrace_thread *thread, uint64_t address)
{
    struct code_place place = places_code(thread, address);

    return xtrace_name(symbols_function_name(symbols_function(place.module, place.offset)));
}
