#include "valgrind/client_printf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

enum { MOST_TEXT = 1 << 16, MOST_WIDTH = 1000 };

// A va_list, as the x86-64 ABI lays it out.
struct argument_list {
    uint32_t general_offset, float_offset;
    uint64_t on_stack, saved_registers;
};

struct conversion {
    bool is_left, has_zeros, is_long;
    int width;
    char letter;
};

static char *read_string(const struct memory *memory, uint64_t address)
{
    char *text = xcalloc(MOST_TEXT + 1, 1);

    memory_read_some(memory, address, text, MOST_TEXT);
    return text;
}

static uint64_t next_argument(const struct memory *memory, struct argument_list *list)
{
    enum { GENERAL_BYTES = 6 * sizeof(uint64_t) };
    uint64_t address = list->on_stack;

    if (list->general_offset < GENERAL_BYTES) {
        address = list->saved_registers + list->general_offset;
        list->general_offset += sizeof(uint64_t);
    } else {
        list->on_stack += sizeof(uint64_t);
    }
    return memory_word(memory, address);
}

// `at` follows a %. Returns where its letter is.
static const char *read_conversion(const char *at, struct conversion *conversion)
{
    char *end;

    for (; *at == '-' || *at == '0'; at++)
        *(*at == '-' ? &conversion->is_left : &conversion->has_zeros) = true;

    unsigned long width = strtoul(at, &end, 10);
    conversion->width = width < MOST_WIDTH ? (int)width : MOST_WIDTH;
    for (at = end; *at == 'l' || *at == 'z'; at++)
        conversion->is_long = true;
    conversion->letter = *at;
    return at;
}

static char *convert(const struct memory *memory, const struct conversion *conversion,
                     uint64_t value)
{
    uint64_t cut = conversion->is_long ? value : (uint32_t)value;
    int digits = conversion->has_zeros && !conversion->is_left ? conversion->width : 0;

    switch (conversion->letter) {
    case 'd':
    case 'i':
        return xasprintf("%0*ld", digits, conversion->is_long ? (long)value : (int)value);
    case 'u':
        return xasprintf("%0*lu", digits, cut);
    case 'o':
        return xasprintf("%0*lo", digits, cut);
    case 'x':
        return xasprintf("%0*lx", digits, cut);
    case 'X':
        return xasprintf("%0*lX", digits, cut);
    case 'p':
        return xasprintf("0x%lX", value);
    case 'c':
        return xasprintf("%c", (char)value);
    default:
        return value ? read_string(memory, value) : xstrdup("(null)");
    }
}

static void format_into(FILE *out, const struct memory *memory, const char *format,
                        struct argument_list *list)
{
    for (const char *at = format; *at; at++) {
        struct conversion conversion = {0};

        if (*at != '%' || *++at == '%') {
            fputc(*at, out);
            continue;
        }

        const char *letter = read_conversion(at, &conversion);
        if (!*letter || !strchr("diuoxXpcs", *letter)) {
            fputs(at - 1, out);
            return;
        }

        char *text = convert(memory, &conversion, next_argument(memory, list));
        fprintf(out, "%*s", conversion.is_left ? -conversion.width : conversion.width, text);
        free(text);
        at = letter;
    }
}

char *client_printf(const struct memory *memory, uint64_t format, uint64_t arguments)
{
    struct argument_list list = {0};
    char *pattern = read_string(memory, format), *text = NULL;
    size_t size;
    FILE *out = must_have(open_memstream(&text, &size));

    memory_read(memory, arguments, &list, sizeof list);
    format_into(out, memory, pattern, &list);
    fclose(out);
    free(pattern);
    return must_have(text);
}
