#include "report/saved/document.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "util/array.h"
#include "util/message.h"

#define REPORT_LIMIT ((size_t)SAVED_REPORT_LIMIT_MIB << 20)
#define FILE_LIMIT ((size_t)SAVED_FILE_LIMIT_GIB << 30)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define PLACEHOLDER "null"

// The keys of the objects around the stacks.
static const char *const way_to_stacks[] = {"calls", "stacks"};

enum { STACK_DEPTH = COUNT_OF(way_to_stacks) + 2 }; // within their array, and their own braces

// Knows just enough of JSON to see where a stack begins and ends. All checking is the parser's.
struct json_scan {
    size_t depth;
    size_t keys_passed; // of way_to_stacks
    bool in_string, escaped, in_array;
    char string[8]; // how the last one began
    size_t string_length;
};

struct report_source {
    FILE *file;
    stack_taker *take_stack;
    void *user;
    struct json_scan scan;
    ARRAY(char) stack; // the text so far, while within one
    size_t taken, kept;
    int line, stack_line;
    int error;
    bool has_bad_stack;
    json_error_t stack_error;
};

static void scan_string(struct json_scan *scan, char byte)
{
    scan->in_string = scan->escaped || byte != '"';
    scan->escaped = !scan->escaped && byte == '\\';
    if (scan->in_string && scan->string_length < sizeof scan->string)
        scan->string[scan->string_length++] = byte;
}

static bool is_next_key(const struct json_scan *scan)
{
    if (scan->keys_passed == COUNT_OF(way_to_stacks) || scan->depth != scan->keys_passed + 1)
        return false;

    const char *key = way_to_stacks[scan->keys_passed];
    return scan->string_length == strlen(key) && memcmp(scan->string, key, strlen(key)) == 0;
}

// Returns whether the byte opens a stack.
static bool scan_byte(struct json_scan *scan, char byte)
{
    if (scan->in_string) {
        scan_string(scan, byte);
    } else if (byte == '"') {
        scan->in_string = true;
        scan->string_length = 0;
    } else if (byte == '{' || byte == '[') {
        scan->keys_passed += is_next_key(scan);
        if (++scan->depth == STACK_DEPTH - 1)
            scan->in_array = byte == '[';
        return byte == '{' && scan->depth == STACK_DEPTH && scan->in_array &&
               scan->keys_passed == COUNT_OF(way_to_stacks);
    } else if ((byte == '}' || byte == ']') && scan->depth) {
        scan->depth--;
        scan->keys_passed -= scan->keys_passed && scan->keys_passed == scan->depth;
    }
    return false;
}

static void end_stack(struct report_source *source)
{
    json_t *stack = json_loadb(source->stack.items, source->stack.count, JSON_REJECT_DUPLICATES,
                               &source->stack_error);

    source->has_bad_stack = !stack;
    source->stack_error.line += source->stack_line;
    if (stack && !source->take_stack(source->user, stack))
        source->kept -= source->stack.count;
    source->stack.count = 0;
    json_decref(stack);
}

// Returns the end of what the parser is to see in the byte's place. It sees every newline, so that
// its line numbers are the file's.
static char *pass_byte(struct report_source *source, char byte, char *out)
{
    bool opens_stack = scan_byte(&source->scan, byte);

    source->kept++;
    source->line += byte == '\n';
    if (opens_stack) {
        source->stack_line = source->line;
        out = mempcpy(out, PLACEHOLDER, strlen(PLACEHOLDER));
    } else if (!source->stack.count || byte == '\n') {
        *out++ = byte;
    }
    if (opens_stack || source->stack.count)
        ARRAY_PUSH(source->stack, byte);
    if (source->stack.count && source->scan.depth < STACK_DEPTH)
        end_stack(source);
    return out;
}

static bool must_stop(const struct report_source *source)
{
    return source->has_bad_stack || source->kept > REPORT_LIMIT || source->taken > FILE_LIMIT;
}

static size_t feed(void *buffer, size_t size, void *user)
{
    struct report_source *source = user;
    bool is_first = !source->taken;
    size_t got = 0, mark = strlen(BYTE_ORDER_MARK);
    int byte;

    while (got + strlen(PLACEHOLDER) <= size && !must_stop(source) &&
           (byte = getc_unlocked(source->file)) != EOF) {
        source->taken++;
        got = pass_byte(source, (char)byte, (char *)buffer + got) - (char *)buffer;
    }
    if (ferror(source->file))
        source->error = errno;
    if (is_first && got >= mark && memcmp(buffer, BYTE_ORDER_MARK, mark) == 0)
        memset(buffer, ' ', mark);
    return must_stop(source) ? (size_t)-1 : got;
}

static void explain(const char *path, const struct report_source *source, const json_error_t *error)
{
    if (source->error)
        message_error("cannot read %s: %s", path, strerror(source->error));
    else if (source->taken > FILE_LIMIT)
        message_error("%s is over %d GiB, the limit for a saved report", path,
                      SAVED_FILE_LIMIT_GIB);
    else if (source->kept > REPORT_LIMIT)
        message_error("%s is over %d MiB, the limit for a saved report apart from its call stacks",
                      path, SAVED_REPORT_LIMIT_MIB);
    else if (!source->taken)
        message_error("%s is empty", path);
    else if (json_error_code(error) == json_error_premature_end_of_input)
        message_error("%s is truncated at line %d", path, error->line);
    else
        message_error("%s is not a report saved with --format=json, in UTF-8: line %d: %s", path,
                      error->line, error->text);
}

json_t *document_load(const char *path, stack_taker *take_stack, void *user)
{
    struct report_source source = {
        .file = fopen(path, "re"), .take_stack = take_stack, .user = user};
    json_t *document = NULL;
    json_error_t error = {0};
    struct stat file;

    if (!source.file || fstat(fileno(source.file), &file))
        source.error = errno;
    else if ((size_t)file.st_size > FILE_LIMIT)
        source.taken = file.st_size;
    else
        document = json_load_callback(feed, &source, JSON_REJECT_DUPLICATES, &error);
    if (source.file)
        fclose(source.file);
    ARRAY_FINISH(source.stack);

    if (document && !source.error && !must_stop(&source))
        return document;
    explain(path, &source, source.has_bad_stack ? &source.stack_error : &error);
    json_decref(document);
    return NULL;
}
