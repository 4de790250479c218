#include "report/saved/fields.h"

#include "tables/intern.h"

const char *spell_index(char text[24], size_t index)
{
    snprintf(text, 24, "%zu", index);
    return text;
}

void reader_fail(struct reader *reader, const struct trail *at, const char *wanted)
{
    if (reader->fault)
        return;

    char *path = xstrdup(at->key);

    while ((at = at->outer)) {
        char *longer = xasprintf("%s.%s", at->key, path);

        free(path);
        path = longer;
    }
    reader->fault = xasprintf("%s should be %s", path, wanted);
    free(path);
}

json_t *reader_get(struct reader *reader, json_t *object, const struct trail *at, json_type type)
{
    static const char *const names[] = {
        [JSON_OBJECT] = "an object",
        [JSON_ARRAY] = "an array",
        [JSON_STRING] = "a string",
        [JSON_INTEGER] = "a whole number",
    };
    json_t *value = json_object_get(object, at->key);

    if (!value || json_typeof(value) == type)
        return value;
    reader_fail(reader, at, names[type]);
    return NULL;
}

uint64_t reader_count(struct reader *reader, json_t *object, const struct trail *outer,
                      const char *key)
{
    struct trail at = {key, outer};
    json_int_t count = json_integer_value(reader_get(reader, object, &at, JSON_INTEGER));

    if (count < 0)
        reader_fail(reader, &at, "0 or more");
    return count;
}

const char *reader_text(struct reader *reader, json_t *object, const struct trail *outer,
                        const char *key)
{
    const char *text =
        json_string_value(reader_get(reader, object, &(struct trail){key, outer}, JSON_STRING));

    return intern(text ? text : "");
}

void reader_texts(struct reader *reader, json_t *object, const char *key, string_list *texts)
{
    struct trail at = {key, NULL};
    json_t *array = reader_get(reader, object, &at, JSON_ARRAY), *item;
    size_t index;

    json_array_foreach(array, index, item) {
        if (json_is_string(item))
            ARRAY_PUSH(*texts, intern(json_string_value(item)));
        else
            reader_fail(reader, &at, "an array of strings");
    }
}

void reader_require(struct reader *reader, json_t *object, const struct trail *outer,
                    const char *key)
{
    if (!json_object_get(object, key))
        reader_fail(reader, &(struct trail){key, outer}, "present");
}
