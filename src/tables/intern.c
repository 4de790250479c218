#include "tables/intern.h"

#include <assert.h>
#include <search.h>
#include <string.h>

#include <xtrace/counter.h>

#include "util/array.h"

struct name {
    const char *text;
    uint64_t number;
};

// Static, because xtrace_name() is public and takes no argument to find them through.
static void *by_text;
static ARRAY(const struct name *) by_number;

static int compare_texts(const void *left, const void *right)
{
    return strcmp(((const struct name *)left)->text, ((const struct name *)right)->text);
}

uint64_t xtrace_name(const char *text)
{
    struct name sought = {text, by_number.count + 1};
    const struct name **node = must_have(tsearch(&sought, &by_text, compare_texts));

    if (*node == &sought) {
        sought.text = xstrdup(text);
        *node = xmemdup(&sought, sizeof sought);
        ARRAY_PUSH(by_number, *node);
    }
    return (*node)->number;
}

bool is_interned(uint64_t name)
{
    return name && name <= by_number.count;
}

const char *interned_text(uint64_t name)
{
    assert(name <= by_number.count);
    return name ? by_number.items[name - 1]->text : NULL;
}

const char *intern(const char *text)
{
    return text ? interned_text(xtrace_name(text)) : NULL;
}

const char *intern_printf(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);

    const char *stored = intern(text);
    free(text);
    return stored;
}
