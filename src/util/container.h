// From a pointer to a member back to its structure.
#pragma once

#include <stddef.h>

// The structure of which `pointer` points at the member.
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
