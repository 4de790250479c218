// Files for a test to spoil, in a directory that goes when the group of tests ends.
#pragma once

#include <stddef.h>
#include <sys/types.h>

// A cmocka group's setup and teardown.
int scratch_setup(void **state);
int scratch_teardown(void **state);

// Writes a new file and returns its path, which lasts until the teardown.
const char *scratch_file(const void *content, size_t size, mode_t mode);

// A file's content, with a NUL after it, for the caller to free.
char *read_whole(const char *path, size_t *size);
