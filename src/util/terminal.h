// What a terminal can show.
#pragma once

#include <stdbool.h>

// In columns; 80 if it does not say.
unsigned terminal_width(int descriptor);

// Whether TERM says that it knows no escape sequences.
bool terminal_is_dumb(void);
