#include "report/conditions_json.h"

#include "tables/intern.h"
#include "util/escape.h"

void conditions_json_add(json_t *document, const struct conditions *conditions)
{
    if (conditions->level) {
        json_t *list = must_have(json_array());

        ARRAY_FOR_EACH(beyond, conditions->beyond)
            json_array_append_new(
                list, json_pack("{so so so so}", "mnemonic", json_text(beyond->mnemonic),
                                "extension", json_text(beyond->extension), "function",
                                json_text(beyond->function), "module", json_text(beyond->module)));
        json_object_set_new(
            document, "isa",
            json_pack("{so so}", "level", json_text(conditions->level), "beyond", list));
    }
    if (conditions->repeatable) {
        json_t *list = must_have(json_array());

        ARRAY_FOR_EACH(what, conditions->unfixed)
            json_array_append_new(list, json_text(*what));
        json_object_set_new(
            document, "repeatable",
            json_pack("{sI so}", "seed", (json_int_t)conditions->seed, "unfixed", list));
    }
}

static bool read_isa(json_t *isa, struct conditions *conditions)
{
    struct beyond beyond;
    const char *level;
    json_t *list, *item;
    size_t index;

    if (json_unpack(isa, "{ss so}", "level", &level, "beyond", &list) || !json_is_array(list))
        return false;
    conditions->level = intern(level);
    json_array_foreach(list, index, item) {
        if (json_unpack(item, "{ss ss ss ss}", "mnemonic", &beyond.mnemonic, "extension",
                        &beyond.extension, "function", &beyond.function, "module", &beyond.module))
            return false;
        conditions_add_beyond(conditions, beyond);
    }
    return true;
}

static bool read_repeatable(json_t *repeatable, struct conditions *conditions)
{
    json_int_t seed;
    json_t *list, *item;
    size_t index;

    if (json_unpack(repeatable, "{sI so}", "seed", &seed, "unfixed", &list) || seed < 0 ||
        !json_is_array(list))
        return false;
    conditions->repeatable = true;
    conditions->seed = seed;
    json_array_foreach(list, index, item) {
        if (!json_is_string(item))
            return false;
        conditions_add_unfixed(conditions, json_string_value(item));
    }
    return true;
}

const char *conditions_json_read(json_t *document, struct conditions *conditions)
{
    json_t *isa = json_object_get(document, "isa");
    json_t *repeatable = json_object_get(document, "repeatable");

    if (isa && !read_isa(isa, conditions))
        return "isa";
    return repeatable && !read_repeatable(repeatable, conditions) ? "repeatable" : NULL;
}
