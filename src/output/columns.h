// Aligned columns for people, with bars and colour on a terminal.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "util/array.h"

struct text_style {
    size_t top;     // rows to show in a table; 0 for all
    unsigned width; // of the terminal; 0 if the text goes elsewhere
    bool colour, unicode;
};

enum ink {
    INK_PLAIN,
    INK_STRONG,
    INK_FAINT,
    INK_TITLE,
    INK_BAR,
    INK_BAD,
    INK_GOOD,
};

struct column_cell {
    char *text;
    enum ink ink;
    bool left;
};

typedef ARRAY(struct column_cell) column_line;

// Zeroed, it has no lines. The functions that add a cell add it to the last line.
struct columns {
    ARRAY(column_line) lines;
};

// `terminal` is a terminal's descriptor, or -1.
struct text_style text_style_for(int terminal, size_t top);

// How many of a table's rows --top allows.
size_t text_rows_shown(const struct text_style *style, size_t rows);

// Writes text, which may hold any bytes.
void text_put(FILE *out, const struct text_style *style, enum ink ink, const char *text);

// "1,234,567", valid until the end of the calling block.
#define DIGIT_GROUPS(number) digit_groups((char[DIGIT_GROUPS_SIZE]){0}, number)
#define DIGIT_GROUPS_SIZE sizeof "18,446,744,073,709,551,615"
const char *digit_groups(char text[DIGIT_GROUPS_SIZE], uint64_t number);

void columns_new_line(struct columns *columns);
void columns_left(struct columns *columns, enum ink ink, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void columns_right(struct columns *columns, enum ink ink, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void columns_count(struct columns *columns, enum ink ink, uint64_t count);
// Empty if `part` is 0.
void columns_percent(struct columns *columns, uint64_t part, uint64_t whole);
// Empty except on a terminal.
void columns_bar(struct columns *columns, const struct text_style *style, uint64_t part,
                 uint64_t whole);

// The screen columns that the first `count` columns take.
size_t columns_width(const struct columns *columns, size_t count);
// Empties a column, which then takes no room.
void columns_hide(struct columns *columns, size_t column);

// Writes the lines, and leaves none. On a terminal they are cut to its width, unless top is 0.
void columns_write(struct columns *columns, FILE *out, const struct text_style *style);

void columns_discard(struct columns *columns);

// Says how many rows --top has left out, if any.
void columns_write_rest(FILE *out, const struct text_style *style, size_t rows);
