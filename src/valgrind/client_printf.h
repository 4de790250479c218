// VALGRIND_PRINTF: formats a message from the program's memory.
#pragma once

#include "target/memory.h"

// `arguments` is the address of a va_list. The caller frees the result. Conversions are those for
// integers, characters, strings and pointers; the message ends with any other, as it stands.
char *client_printf(const struct memory *memory, uint64_t format, uint64_t arguments);
