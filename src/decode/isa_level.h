// The x86-64 psABI's levels of the instruction set, and the instructions that ask about the CPU.
#pragma once

struct decoded;

enum isa_level {
    ISA_HOST, // for a run: no level was chosen
    ISA_V1,
    ISA_V2,
    ISA_V3,
    ISA_V4,
    ISA_NO_LEVEL, // for an instruction: an extension that no level includes
};

// From ISA_V1 on: "x86-64", "x86-64-v2" and so on. The name of ISA_NO_LEVEL is NULL.
extern const char *const isa_level_names[ISA_NO_LEVEL + 1];

// An instruction whose effect depends on the machine, or on the moment.
enum cpu_query {
    QUERY_NONE,
    QUERY_CPUID,
    QUERY_XGETBV,
    QUERY_XSAVE, // or xrstor
    QUERY_RDTSC, // this and the rest vary between runs on one machine too
    QUERY_RDTSCP,
    QUERY_RDPID,
    QUERY_RANDOM, // rdrand, rdseed
    QUERY_PAUSE,
};

// The lowest level whose CPUs all run the encoding to the same end.
enum isa_level isa_level_of(const struct decoded *decoded);
enum cpu_query cpu_query_of(const struct decoded *decoded);
