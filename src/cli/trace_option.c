#include "cli/trace_option.h"

#include <inttypes.h>
#include <string.h>

#include "cli/values.h"
#include "util/message.h"

static void refuse_kind(const char *kind)
{
    ARRAY(const char *) names = {0};

    for (const struct trace_format *const *format = trace_formats; *format; format++)
        ARRAY_PUSH(names, (*format)->name);
    ARRAY_PUSH(names, NULL);

    char *kinds = describe_choices(names.items);
    message_error("--trace takes %s, not '%s'", kinds, kind);
    free(kinds);
    ARRAY_FINISH(names);
}

static const struct trace_format *find_format(const char *kind)
{
    for (const struct trace_format *const *format = trace_formats; *format; format++) {
        if (strcmp((*format)->name, kind) == 0)
            return *format;
    }
    refuse_kind(kind);
    return NULL;
}

static bool set_key(struct trace_request *request, char *pair, bool again)
{
    uint64_t earlier = request->setting;
    const struct trace_format *format = request->format;
    char *value = pair;
    const char *key = strsep(&value, "=");

    if (!format->key.name)
        message_error("--trace=%s has no key '%s'; a file's name goes after a colon", format->name,
                      key);
    else if (strcmp(key, format->key.name) != 0)
        message_error("--trace=%s has no key '%s', only %s; a file's name goes after a colon",
                      format->name, key, format->key.name);
    else if (format->key.asks_for_values &&
             (!value || !parse_count(value, &request->setting) || request->setting > 1))
        message_error("--trace=%s,%s takes 0 or 1, not '%s'", format->name, key,
                      value ? value : "");
    else if (!value || !parse_count(value, &request->setting) ||
             request->setting < format->key.least)
        message_error("--trace=%s,%s takes a count%s, such as 500 or 10M, not '%s'", format->name,
                      key, format->key.least ? " above 0" : "", value ? value : "");
    else if (again && request->setting != earlier)
        message_error("--trace=%s takes one %s, not both %" PRIu64 " and %s", format->name, key,
                      earlier, value);
    else
        return true;
    return false;
}

bool trace_option_parse(const char *text, struct trace_request *request)
{
    const char *colon = strchrnul(text, ':');
    char *head = must_have(strndup(text, colon - text)), *rest = head;
    const struct trace_format *format = find_format(strsep(&rest, ","));
    bool good = format;

    if (good)
        *request = (struct trace_request){format, format->key.preset,
                                          .file = *colon ? colon + 1 : format->default_file};
    for (bool again = false; good && rest; again = true)
        good = set_key(request, strsep(&rest, ","), again);
    free(head);
    if (good && *colon && !colon[1]) {
        message_error("--trace=%s needs a file's name after the colon", format->name);
        return false;
    }
    return good;
}
