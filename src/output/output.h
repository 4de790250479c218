// Where a report goes. It is opened before the run, so that a wrong name costs no time, and
// written in one piece afterwards, so that an earlier report gives way only to a whole one.
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

struct output;

// Changes nothing in an existing file. On failure, prints why and returns NULL.
struct output *output_open(const char *path);

// For STDOUT_FILENO or STDERR_FILENO.
struct output *output_standard(int descriptor);

// Our stdout or stderr if it is this file, or -1.
int output_standard_descriptor(const struct stat *file);

// The file whose contents it will replace, or NULL if it is a stream.
const char *output_file(const struct output *output);

// The descriptor if it is a terminal, or -1.
int output_terminal(const struct output *output);

// Gathers the report until output_commit.
FILE *output_text(struct output *output);

// Delivers what was gathered. On failure, prints why and returns false.
bool output_commit(struct output *output);

// Accepts NULL.
void output_destroy(struct output *output);
