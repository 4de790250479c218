#include "output/columns.h"

#include <langinfo.h>
#include <locale.h>
#include <stdarg.h>
#include <string.h>

#include "util/escape.h"
#include "util/terminal.h"

enum {
    GAP = 2, // before each column
    BAR_WIDTH = 16,
};

static bool locale_is_utf8(void)
{
    locale_t locale = newlocale(LC_CTYPE_MASK, "", NULL);

    if (!locale)
        return false;

    bool utf8 = strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") == 0;
    freelocale(locale);
    return utf8;
}

struct text_style text_style_for(int terminal, size_t top)
{
    const char *no_colour = getenv("NO_COLOR");

    if (terminal < 0)
        return (struct text_style){.top = top};
    return (struct text_style){
        .top = top,
        .width = terminal_width(terminal),
        .colour = !(no_colour && *no_colour) && !terminal_is_dumb(),
        .unicode = locale_is_utf8(),
    };
}

size_t text_rows_shown(const struct text_style *style, size_t rows)
{
    return style->top && style->top < rows ? style->top : rows;
}

void text_put(FILE *out, const struct text_style *style, enum ink ink, const char *text)
{
    static const char *const codes[] = {
        [INK_STRONG] = "1", [INK_FAINT] = "2",  [INK_TITLE] = "1;36",
        [INK_BAR] = "36",   [INK_BAD] = "1;31", [INK_GOOD] = "32",
    };
    char *safe = escape_controls(text);

    if (style->colour && ink != INK_PLAIN && *safe)
        fprintf(out, "\033[%sm%s\033[0m", codes[ink], safe);
    else
        fputs(safe, out);
    free(safe);
}

const char *digit_groups(char text[DIGIT_GROUPS_SIZE], uint64_t number)
{
    char *at = text + DIGIT_GROUPS_SIZE;

    *--at = '\0';
    for (int digits = 0; number || !digits; digits++, number /= 10) {
        if (digits && digits % 3 == 0)
            *--at = ',';
        *--at = (char)('0' + number % 10);
    }
    return at;
}

void columns_new_line(struct columns *columns)
{
    ARRAY_PUSH(columns->lines, (column_line){0});
}

static void add_cell(struct columns *columns, struct column_cell cell, const char *format,
                     va_list arguments) __attribute__((format(printf, 3, 0)));

static void add_cell(struct columns *columns, struct column_cell cell, const char *format,
                     va_list arguments)
{
    char *text = xvasprintf(format, arguments);

    cell.text = escape_controls(text);
    free(text);
    ARRAY_PUSH(columns->lines.items[columns->lines.count - 1], cell);
}

void columns_left(struct columns *columns, enum ink ink, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add_cell(columns, (struct column_cell){.ink = ink, .left = true}, format, arguments);
    va_end(arguments);
}

void columns_right(struct columns *columns, enum ink ink, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add_cell(columns, (struct column_cell){.ink = ink}, format, arguments);
    va_end(arguments);
}

void columns_count(struct columns *columns, enum ink ink, uint64_t count)
{
    columns_right(columns, count ? ink : INK_FAINT, "%s", DIGIT_GROUPS(count));
}

void columns_percent(struct columns *columns, uint64_t part, uint64_t whole)
{
    double percent = whole ? 100.0 * (double)part / (double)whole : 0;

    if (percent >= 0.05)
        columns_right(columns, INK_FAINT, "%.1f%%", percent);
    else
        columns_right(columns, INK_FAINT, "%s", percent > 0 ? "<0.1%" : "");
}

void columns_bar(struct columns *columns, const struct text_style *style, uint64_t part,
                 uint64_t whole)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    char bar[BAR_WIDTH * sizeof "█"] = "", *end = bar;

    if (style->width && part && part <= whole) {
        int length = (int)(8 * BAR_WIDTH * (double)part / (double)whole + 0.5);

        for (int i = 0; i < length / 8; i++)
            end = stpcpy(end, style->unicode ? "█" : "#");
        stpcpy(end, style->unicode ? eighths[length % 8] : "");
    }
    columns_left(columns, INK_BAR, "%s", bar);
}

static bool starts_character(char byte)
{
    return (byte & 0xc0) != 0x80;
}

static size_t width_of(const char *text)
{
    size_t width = 0;

    for (; *text; text++)
        width += starts_character(*text);
    return width;
}

// With the gap before it; 0 for an empty column.
static size_t column_width(const struct columns *columns, size_t column)
{
    size_t widest = 0;

    ARRAY_FOR_EACH(line, columns->lines) {
        size_t width = column < line->count ? width_of(line->items[column].text) : 0;

        widest = width > widest ? width : widest;
    }
    return widest ? GAP + widest : 0;
}

size_t columns_width(const struct columns *columns, size_t count)
{
    size_t width = 0;

    for (size_t column = 0; column < count; column++)
        width += column_width(columns, column);
    return width;
}

void columns_hide(struct columns *columns, size_t column)
{
    ARRAY_FOR_EACH(line, columns->lines) {
        if (column < line->count)
            line->items[column].text[0] = '\0';
    }
}

// Ends the text with dots, so that it takes `room` screen columns.
static void cut(char *text, size_t room)
{
    static const char dots[] = "...";

    if (room <= strlen(dots) || width_of(text) <= room)
        return;
    for (size_t kept = 0; kept < room - strlen(dots); kept += starts_character(*text))
        text++;
    memcpy(text, dots, sizeof dots);
}

static void write_line(const column_line *line, const size_t *edges, FILE *out,
                       const struct text_style *style)
{
    size_t at = 0;

    for (size_t i = 0; i < line->count; i++) {
        struct column_cell *cell = &line->items[i];

        if (!*cell->text)
            continue;

        size_t start = cell->left ? edges[i] + GAP : edges[i + 1] - width_of(cell->text);
        if (style->top && cell->left && i + 1 == line->count && start < style->width)
            cut(cell->text, style->width - start);
        fprintf(out, "%*s", (int)(start - at), "");
        text_put(out, style, cell->ink, cell->text);
        at = start + width_of(cell->text);
    }
    fputc('\n', out);
}

void columns_write(struct columns *columns, FILE *out, const struct text_style *style)
{
    ARRAY(size_t) edges = {0};

    ARRAY_PUSH(edges, 0);
    ARRAY_FOR_EACH(line, columns->lines) {
        for (size_t i = edges.count - 1; i < line->count; i++)
            ARRAY_PUSH(edges, edges.items[i] + column_width(columns, i));
    }
    ARRAY_FOR_EACH(line, columns->lines)
        write_line(line, edges.items, out, style);
    ARRAY_FINISH(edges);
    columns_discard(columns);
}

void columns_discard(struct columns *columns)
{
    ARRAY_FOR_EACH(line, columns->lines) {
        ARRAY_FOR_EACH(cell, *line)
            free(cell->text);
        ARRAY_FINISH(*line);
    }
    ARRAY_FINISH(columns->lines);
}

void columns_write_rest(FILE *out, const struct text_style *style, size_t rows)
{
    struct columns line = {0};

    if (!rows)
        return;
    columns_new_line(&line);
    columns_left(&line, INK_FAINT, "and %s more (--top=0 shows all)", DIGIT_GROUPS(rows));
    columns_write(&line, out, style);
}
