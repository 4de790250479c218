// Numbers and texts as a recording holds them.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "recording/number.h"
#include "util/pool.h"

// Zeroed, it is empty.
struct buffer {
    uint8_t *bytes;
    size_t size, capacity;
};

// Makes room for `count` bytes after the last, and returns where they go.
uint8_t *buffer_room(struct buffer *buffer, size_t count);
void buffer_finish(struct buffer *buffer);

void put_bytes(struct buffer *buffer, const void *bytes, size_t count);
void put_number(struct buffer *buffer, uint64_t number);
// A difference, which wraps round.
void put_signed(struct buffer *buffer, uint64_t difference);
void put_text(struct buffer *buffer, const char *text);

// Once it has failed, everything taken from it is 0 or empty. To take a number, LONGEST_NUMBER
// bytes must be readable past its end.
struct cursor {
    const uint8_t *at, *end;
    bool failed;
};

static inline struct cursor cursor_over(const struct buffer *buffer)
{
    return (struct cursor){buffer->bytes, buffer->bytes + buffer->size, false};
}

// Fails the cursor unless the condition holds. Returns whether the cursor is still good.
bool cursor_require(struct cursor *cursor, bool condition);

// The next `count` bytes.
struct cursor take_bytes(struct cursor *cursor, uint64_t count);
uint64_t take_number(struct cursor *cursor);
// Fails unless the number is less than `limit`.
uint64_t take_below(struct cursor *cursor, uint64_t limit);
uint64_t take_signed(struct cursor *cursor);
// The result is a copy in the pool.
const char *take_text(struct cursor *cursor, struct pool *pool);
