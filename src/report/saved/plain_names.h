// Names without the parts that may change from one build to the next.
#pragma once

#include <regex.h>

// The results of the functions below come from intern().
struct plain_names {
    regex_t function, numbered_copy, module;
};

void plain_names_init(struct plain_names *names);
void plain_names_finish(struct plain_names *names);

// With no clone suffix, hash, or number among namesakes: f for f.llvm.123 and for f [1 of 2].
const char *plain_function_name(const struct plain_names *names, const char *function);

// Its base name with no version, hash or .so: libz for /lib/libz.so.1.3.
const char *plain_module_name(const struct plain_names *names, const char *path);
