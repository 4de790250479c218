// The CPU that a program sees under --isa: an Intel one with just the features of its level.
#pragma once

#include <stdint.h>

#include "decode/isa_level.h"

struct cpuid_answer {
    uint32_t eax, ebx, ecx, edx;
};

struct cpuid_answer cpu_model_cpuid(enum isa_level level, uint32_t leaf, uint32_t subleaf);
// The state components that it has, as in XCR0.
uint32_t cpu_model_components(enum isa_level level);
