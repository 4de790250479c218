#include "report/saved/row_scan.h"

#include <string.h>

// As in {"by": {"function": [{...}]}}.
enum { DEPTH_OF_SECTION = 2, DEPTH_OF_LIST, DEPTH_OF_ROW };

static void scan_string(struct row_scan *scan, char byte)
{
    scan->in_string = scan->escaped || byte != '"';
    scan->escaped = !scan->escaped && byte == '\\';
    if (scan->in_string && scan->last.length < sizeof scan->last.text)
        scan->last.text[scan->last.length++] = byte;
}

static bool spells(const struct scanned_string *string, const char *key)
{
    return string->length == strlen(key) && memcmp(string->text, key, string->length) == 0;
}

static enum row_list list_at(const struct scanned_string *outer, const struct scanned_string *inner)
{
    for (int key = 0; key < BY_KEY_COUNT; key++) {
        if (spells(outer, "by") && spells(inner, by_key_names[key]))
            return key;
    }
    return spells(outer, "calls") && spells(inner, "stacks") ? LIST_OF_STACKS : OTHER_LIST;
}

static void open_bracket(struct row_scan *scan, bool is_object)
{
    scan->depth++;
    if (scan->depth == DEPTH_OF_SECTION)
        scan->outer_key = is_object ? scan->last : (struct scanned_string){0};
    else if (scan->depth == DEPTH_OF_LIST)
        scan->list = is_object ? OTHER_LIST : list_at(&scan->outer_key, &scan->last);
    else if (scan->depth == DEPTH_OF_ROW)
        scan->in_row = is_object && scan->list != OTHER_LIST;
}

void row_scan_byte(struct row_scan *scan, char byte)
{
    if (scan->in_string) {
        scan_string(scan, byte);
    } else if (byte == '"') {
        scan->in_string = true;
        scan->last.length = 0;
    } else if (byte == '{' || byte == '[') {
        open_bracket(scan, byte == '{');
    } else if ((byte == '}' || byte == ']') && scan->depth) {
        scan->depth--;
        scan->in_row &= scan->depth >= DEPTH_OF_ROW;
    }
}
