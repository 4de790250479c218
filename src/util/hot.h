// Hints to the compiler, for the loops in which a run's time goes.
#pragma once

#define RARELY(condition) __builtin_expect(!!(condition), false)
#define HOT static inline __attribute__((always_inline))
