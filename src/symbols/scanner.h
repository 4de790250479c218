// Reads numbers from the bytes of a section. Past the end, everything is 0.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct scanner {
    const uint8_t *at, *end;
};

static inline size_t scan_left(struct scanner scanner)
{
    return scanner.end - scanner.at;
}

// What is left after so many bytes.
static inline struct scanner scan_after(struct scanner scanner, uint64_t count)
{
    scanner.at += count < scan_left(scanner) ? count : scan_left(scanner);
    return scanner;
}

// Takes the next bytes, for a scanner of their own.
static inline struct scanner scan_part(struct scanner *scanner, uint64_t count)
{
    const uint8_t *start = scanner->at;

    *scanner = scan_after(*scanner, count);
    return (struct scanner){start, scanner->at};
}

// Little-endian, of up to eight bytes.
static inline uint64_t scan_fixed(struct scanner *scanner, size_t size)
{
    struct scanner part = scan_part(scanner, size);
    uint64_t value = 0;

    if (scan_left(part) == size)
        memcpy(&value, part.at, size);
    return value;
}

static inline uint64_t scan_fixed_at(struct scanner scanner, uint64_t offset, size_t size)
{
    scanner = scan_after(scanner, offset);
    return scan_fixed(&scanner, size);
}

static inline uint64_t scan_leb128(struct scanner *scanner, bool is_signed)
{
    uint64_t value = 0, byte;
    unsigned shift = 0;

    do {
        byte = scan_fixed(scanner, 1);
        value |= (byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80 && shift < 64);
    return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

// NULL unless a whole string begins at the offset.
static inline const char *scan_string_at(struct scanner scanner, uint64_t offset)
{
    scanner = scan_after(scanner, offset);
    return memchr(scanner.at, '\0', scan_left(scanner)) ? (const char *)scanner.at : NULL;
}
