// Decodes bytes into instruction records (struct xtrace_op).
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "decode/decoder.h"
#include <stdio.h>
#include <xtrace/insn.h>

// Decodes the instruction that begins at `bytes`, of which `size` (1 or more) can be read.
// Never NULL: bytes that no decoder knows give an `undecoded` record that holds up to
// XTRACE_MAX_LENGTH of them. Each call makes a record, which lives as long as the decoder.
const struct xtrace_op *decode(struct decoder *decoder, const uint8_t *bytes, size_t size);

// The same bytes as Zydis alone sees them, in a new record with no FLOPs; NULL if it rejects them.
const struct xtrace_op *decode_with_zydis(struct decoder *decoder, const struct xtrace_op *op);

// The `undecoded` record of these bytes, of which there are XTRACE_MAX_LENGTH at most.
struct xtrace_op decode_as_unknown(const uint8_t *bytes, size_t size);

// Room for any text that decode_text() writes.
#define DECODE_TEXT_SIZE 128

// Writes the instruction as it reads at `address`, in Pin's Intel syntax, such as
// "mov eax, dword ptr [rbp-0x8]", or "(bad)" if it is undecoded. Returns `text`.
const char *decode_text(const struct xtrace_op *op, uint64_t address, char text[DECODE_TEXT_SIZE]);

// The same for the instruction at `bytes`, of which `size` can be read. Returns its length, or 1.
size_t decode_bytes_text(const uint8_t *bytes, size_t size, uint64_t address,
                         char text[DECODE_TEXT_SIZE]);

// Writes the versions of the libraries that are loaded, as in "Capstone 4.0, Zydis 4.0".
void decode_write_versions(FILE *out);
