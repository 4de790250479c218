// --help, from the option table.
#pragma once

#include <stdio.h>

void help_write(FILE *out);
