#include "report/saved/document.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "report/saved/row_scan.h"
#include "util/array.h"
#include "util/message.h"

#define REPORT_LIMIT ((size_t)SAVED_REPORT_LIMIT_MIB << 20)
#define FILE_LIMIT ((size_t)SAVED_FILE_LIMIT_GIB << 30)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define PLACEHOLDER "null"

struct report_source {
    FILE *file;
    struct document *document;
    stack_taker *take_stack;
    void *user;
    struct row_scan scan;
    ARRAY(char) row; // the text so far, while within one
    size_t taken, kept;
    int line, row_line;
    int error;
    bool has_bad_stack;
    json_error_t stack_error;
};

static json_t *parse_row(const struct row_text *row, json_error_t *error)
{
    json_t *object = json_loadb(row->text, row->size, JSON_REJECT_DUPLICATES, error);

    error->line += row->lines_before;
    return object;
}

static void end_row(struct report_source *source)
{
    struct row_text row = {source->row.items, source->row.count, source->row_line};

    source->row.count = 0;
    if (source->scan.list != LIST_OF_STACKS) {
        row.text = xmemdup(row.text, row.size);
        ARRAY_PUSH(source->document->parts[source->scan.list], row);
        return;
    }

    json_t *stack = parse_row(&row, &source->stack_error);

    source->has_bad_stack = !stack;
    if (stack && !source->take_stack(source->user, stack))
        source->kept -= row.size;
    json_decref(stack);
}

// Returns the end of what the parser is to see in the byte's place. It sees every newline, so that
// its line numbers are the file's.
static char *pass_byte(struct report_source *source, char byte, char *out)
{
    bool was_in_row = source->scan.in_row;

    row_scan_byte(&source->scan, byte);
    source->kept++;
    source->line += byte == '\n';
    if (!was_in_row && source->scan.in_row) {
        source->row_line = source->line;
        out = mempcpy(out, PLACEHOLDER, strlen(PLACEHOLDER));
    } else if (!was_in_row || byte == '\n') {
        *out++ = byte;
    }
    if (was_in_row || source->scan.in_row)
        ARRAY_PUSH(source->row, byte);
    if (was_in_row && !source->scan.in_row)
        end_row(source);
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

static void explain_syntax(const char *path, const json_error_t *error)
{
    if (json_error_code(error) == json_error_premature_end_of_input)
        message_error("%s is truncated at line %d", path, error->line);
    else
        message_error("%s is not a report saved with --format=json, in UTF-8: line %d: %s", path,
                      error->line, error->text);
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
    else
        explain_syntax(path, error);
}

bool document_load(struct document *document, const char *path, stack_taker *take_stack, void *user)
{
    struct report_source source = {
        .file = fopen(path, "re"), .document = document, .take_stack = take_stack, .user = user};
    json_error_t error = {0};
    struct stat file;

    *document = (struct document){.path = path};
    if (!source.file || fstat(fileno(source.file), &file))
        source.error = errno;
    else if ((size_t)file.st_size > FILE_LIMIT)
        source.taken = file.st_size;
    else
        document->root = json_load_callback(feed, &source, JSON_REJECT_DUPLICATES, &error);
    if (source.file)
        fclose(source.file);
    ARRAY_FINISH(source.row);

    if (document->root && !source.error && !must_stop(&source))
        return true;
    explain(path, &source, source.has_bad_stack ? &source.stack_error : &error);
    return false;
}

void document_finish(struct document *document)
{
    for (int key = 0; key < BY_KEY_COUNT; key++) {
        ARRAY_FOR_EACH(row, document->parts[key])
            free(row->text);
        ARRAY_FINISH(document->parts[key]);
    }
    json_decref(document->root);
}

json_t *document_take_part(struct document *document, enum by_key key, size_t index)
{
    struct row_text *row = &document->parts[key].items[index];
    json_error_t error;
    json_t *part = parse_row(row, &error);

    if (!part)
        explain_syntax(document->path, &error);
    free(row->text);
    row->text = NULL;
    return part;
}
