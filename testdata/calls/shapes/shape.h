// What the programs in this folder share.
#pragma once

// A function that stays one, under its own name.
#ifdef __clang__
#define FUNCTION __attribute__((noinline))
#else
#define FUNCTION __attribute__((noipa))
#endif

static volatile long sink;

FUNCTION void leaf(void)
{
    sink++;
}
