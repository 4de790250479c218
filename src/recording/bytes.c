#include "recording/bytes.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/pool.h"

uint8_t *buffer_room(struct buffer *buffer, size_t count)
{
    if (buffer->capacity - buffer->size <= count) {
        buffer->capacity = 2 * buffer->size + count + 1;
        buffer->bytes = xreallocarray(buffer->bytes, buffer->capacity, 1);
    }
    return buffer->bytes + buffer->size;
}

void buffer_finish(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

void put_bytes(struct buffer *buffer, const void *bytes, size_t count)
{
    if (count)
        memcpy(buffer_room(buffer, count), bytes, count);
    buffer->size += count;
}

void put_number(struct buffer *buffer, uint64_t number)
{
    uint8_t *end = number_store(buffer_room(buffer, LONGEST_NUMBER), number);

    buffer->size = end - buffer->bytes;
}

void put_signed(struct buffer *buffer, uint64_t difference)
{
    put_number(buffer, fold_sign(difference));
}

void put_text(struct buffer *buffer, const char *text)
{
    put_number(buffer, strlen(text));
    put_bytes(buffer, text, strlen(text));
}

bool cursor_require(struct cursor *cursor, bool condition)
{
    if (!condition) {
        cursor->at = cursor->end;
        cursor->failed = true;
    }
    return !cursor->failed;
}

struct cursor take_bytes(struct cursor *cursor, uint64_t count)
{
    if (!cursor_require(cursor, count <= (size_t)(cursor->end - cursor->at)))
        return *cursor;
    cursor->at += count;
    return (struct cursor){cursor->at - count, cursor->at, false};
}

uint64_t take_number(struct cursor *cursor)
{
    uint64_t number = number_load(&cursor->at);

    return cursor_require(cursor, cursor->at <= cursor->end) ? number : 0;
}

uint64_t take_below(struct cursor *cursor, uint64_t limit)
{
    uint64_t number = take_number(cursor);

    return cursor_require(cursor, number < limit) ? number : 0;
}

uint64_t take_signed(struct cursor *cursor)
{
    return unfold_sign(take_number(cursor));
}

const char *take_text(struct cursor *cursor, struct pool *pool)
{
    struct cursor text = take_bytes(cursor, take_number(cursor));
    size_t length = text.end - text.at;

    if (!cursor_require(cursor, !memchr(text.at, '\0', length)))
        return "";
    return memcpy(pool_take(pool, length + 1), text.at, length);
}
