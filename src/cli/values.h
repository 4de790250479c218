// Options' values. Each parser returns false, and prints nothing, if the text is wrong.
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

// Decimal digits and nothing else.
bool parse_number(const char *text, uint64_t largest, uint64_t *number);

// "500" or "10M": k, M and G are powers of 1000.
bool parse_count(const char *text, uint64_t *count);

// "1", "0.5" or "2%".
bool parse_percent(const char *text, long double *percent);

// "0,2-3" or "0x5", with one CPU at least.
bool parse_cpus(const char *text, cpu_set_t *cpus);

// "111,222": two 32-bit numbers in hex.
bool parse_tags(const char *text, uint32_t *first, uint32_t *second);

// "a, b or c", from a list that ends with NULL. The caller frees it.
char *describe_choices(const char *const *choices);
