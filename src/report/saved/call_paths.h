// Spelling out a stack of a diff, from its outermost frame in.
#pragma once

#include "output/columns.h"
#include "tables/call_tree.h"

// A function, and how many frames in a row it has.
struct path_step {
    const struct call_function *function;
    uint32_t frames;
};

typedef ARRAY(struct path_step) call_path;

// The caller finishes the array.
call_path call_path_of(const struct call_tree *tree, uint32_t stack);

// As in "main > parse (3 deep) > memcpy". The caller frees it.
char *call_path_text(const call_path *path);

// The same on indented lines. Unless --top is 0, a very long path loses its middle.
void call_path_write(FILE *out, const call_path *path, const struct text_style *style);
