// Shell completion scripts, which the build writes from the option table.
#pragma once

#include <stdio.h>

#include "cli/option_table.h"

enum value_kind {
    VALUE_NONE,
    VALUE_WORD, // one of those that write_words() gives
    VALUE_FILE,
    VALUE_PID,
    VALUE_OTHER,
};

enum value_kind value_kind_of(const struct option_spec *spec);

// These two write to standard output, with a space between words.
void write_words(const struct option_spec *spec);
// The options after which operands are files, and no command; `separator` goes between them.
void write_file_modes(const char *separator);

void write_bash(void);
void write_zsh(void);
