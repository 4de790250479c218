// Compares the record from Capstone and its corrections with the record from Zydis.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct totals {
    unsigned long compared;     // both paths describe it
    unsigned long needed_zydis; // Capstone rejects it or cannot describe it
    unsigned long excused;      // of the compared: they differ, for a listed reason
    unsigned long different;    // of the compared: they differ otherwise
    unsigned long invalid;      // Zydis knows no such instruction
};

// Compares the first instruction of `bytes`, and prints the first difference of each mnemonic.
// Returns its length, or 1 if it is invalid.
size_t compare(const uint8_t *bytes, size_t size, struct totals *totals);
