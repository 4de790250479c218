// Bytes to instruction records. Not thread-safe.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <xtrace/insn.h>

// Decodes the instruction that begins at `bytes`, of which `size` (1 or more) can be read.
// Never NULL: bytes that no decoder knows give an `undecoded` record that holds up to
// XTRACE_MAX_LENGTH of them. Each call makes a new record, which lives until xtrace exits.
const struct xtrace_op *decode(const uint8_t *bytes, size_t size);
