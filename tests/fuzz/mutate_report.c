// Changes a JSON report, mostly so that it is still JSON and gets past the parser.
#include <stdlib.h>
#include <string.h>

#include <jansson.h>

#include "reports.h"
#include "target.h"
#include "util/array.h"

enum { LONGEST_TEXT = 64 };

// A member of an object, or an element of an array.
struct slot {
    json_t *holder, *value;
    const char *key;
    size_t index;
};

typedef ARRAY(struct slot) slot_list;

static void list_slots(json_t *holder, slot_list *slots)
{
    struct slot slot = {.holder = holder};

    json_array_foreach(holder, slot.index, slot.value) {
        ARRAY_PUSH(*slots, slot);
        list_slots(slot.value, slots);
    }
    json_object_foreach(holder, slot.key, slot.value) {
        ARRAY_PUSH(*slots, slot);
        list_slots(slot.value, slots);
    }
}

// NULL if the result is not UTF-8.
static json_t *changed_text(const char *old)
{
    char text[LONGEST_TEXT];
    size_t length = strnlen(old, sizeof text);

    memcpy(text, old, length);
    return json_stringn(text, LLVMFuzzerMutate((uint8_t *)text, length, sizeof text));
}

static json_t *changed_value(json_t *old, unsigned *seed)
{
    static const char *const odd[] = {"null", "false", "0.5", "-1", "\"\"", "[]", "{}", "[{}]"};
    static const json_int_t edges[] = {0, 1, 2, 3, 4, 64, INT32_MAX, UINT32_MAX, INT64_MAX};
    json_int_t number = json_integer_value(old);
    int choice = rand_r(seed) % 4;

    if (choice && json_is_string(old))
        return changed_text(json_string_value(old));
    if (!choice || !json_is_integer(old))
        return json_loads(odd[rand_r(seed) % COUNT_OF(odd)], JSON_DECODE_ANY, NULL);
    if (choice > 1)
        return json_integer(edges[rand_r(seed) % COUNT_OF(edges)]);
    LLVMFuzzerMutate((uint8_t *)&number, sizeof number, sizeof number);
    return json_integer(number);
}

// Takes the value. Where it is NULL, nothing changes.
static void replace(const struct slot *slot, json_t *value)
{
    if (slot->key)
        json_object_set_new(slot->holder, slot->key, value);
    else
        json_array_set_new(slot->holder, slot->index, value);
}

static void add_copy(json_t *holder, const char *key, const json_t *value)
{
    if (json_is_array(holder))
        json_array_append_new(holder, json_deep_copy(value));
    else
        json_object_set_new(holder, key, json_deep_copy(value));
}

static void change_slot(const slot_list *slots, unsigned *seed)
{
    const struct slot *slot = &slots->items[rand_r(seed) % slots->count];
    const struct slot *other = &slots->items[rand_r(seed) % slots->count];
    json_t *key;

    switch (rand_r(seed) % 8) {
    case 0:
        if (slot->key)
            json_object_del(slot->holder, slot->key);
        else
            json_array_remove(slot->holder, slot->index);
        break;
    case 1:
        replace(slot, json_deep_copy(other->value));
        break;
    case 2:
        add_copy(slot->holder, other->key, other->value);
        break;
    case 3:
        key = changed_text(slot->key ? slot->key : "");
        add_copy(slot->holder, json_string_value(key), slot->value);
        json_decref(key);
        break;
    default:
        replace(slot, changed_value(slot->value, seed));
    }
}

// The caller frees the result, which is NULL unless the text is JSON with something in it.
static char *changed_report(const uint8_t *text, size_t size, unsigned *seed)
{
    json_t *document = json_loadb((const char *)text, size, 0, NULL);
    slot_list slots = {0};
    char *changed = NULL;

    list_slots(document, &slots);
    if (slots.count) {
        change_slot(&slots, seed);
        changed = json_dumps(document, JSON_COMPACT);
    }
    ARRAY_FINISH(slots);
    json_decref(document);
    return changed;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    uint8_t *start = data, *end = data + size, *gap = memchr(data, REPORT_SEPARATOR, size);

    if (!gap && size < room / 2 && rand_r(&seed) % 16 == 0) {
        *end = REPORT_SEPARATOR;
        memcpy(end + 1, data, size);
        return 2 * size + 1;
    }
    if (gap && rand_r(&seed) % 2)
        start = gap + 1;
    else if (gap)
        end = gap;

    char *changed = rand_r(&seed) % 4 ? changed_report(start, end - start, &seed) : NULL;
    if (!changed)
        return LLVMFuzzerMutate(data, size, room);

    size_t length = strlen(changed), rest = data + size - end;
    if (start - data + length + rest <= room) {
        memmove(start + length, end, rest);
        size = (uint8_t *)mempcpy(start, changed, length) - data + rest;
    }
    free(changed);
    return size;
}
