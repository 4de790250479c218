// The instruction record. Counters get it through <xtrace/counter.h>.
//
// Records, and everything that they point to, are immutable and live until xtrace exits, however
// soon the program unmaps the code. Structures only ever grow at the end.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// A register, under the name that an instruction uses: al, eax and rax are three registers.
typedef uint8_t xtrace_reg;
#define XTRACE_REG_NONE 0

enum xtrace_register_kind {
    XTRACE_REGISTER_GENERAL,
    XTRACE_REGISTER_IP,
    XTRACE_REGISTER_FLAGS,
    XTRACE_REGISTER_SEGMENT,
    XTRACE_REGISTER_VECTOR,
    XTRACE_REGISTER_MASK,
    XTRACE_REGISTER_X87, // MMX too
    XTRACE_REGISTER_OTHER,
};

struct xtrace_register {
    const char *name;
    xtrace_reg family; // the widest register that contains it: rax for al, zmm3 for xmm3
    uint8_t kind;      // enum xtrace_register_kind
    uint16_t size;     // in bytes
};

// NULL for XTRACE_REG_NONE and for a number that names no register.
const struct xtrace_register *xtrace_register(xtrace_reg reg);

enum xtrace_branch {
    XTRACE_NO_BRANCH,
    XTRACE_CALL,
    XTRACE_INDIRECT_CALL,
    XTRACE_BRANCH, // a direct jump, conditional or not
    XTRACE_INDIRECT_BRANCH,
    XTRACE_SYSCALL,
    XTRACE_RETURN,
};

// One memory operand, explicit or implicit. Its address is
// segment base + ((base + index * scale + displacement) cut to address_size bytes),
// from the registers as they were before the instruction; rip is that of the next instruction.
// The segment is fs, gs or none.
struct xtrace_memory_operand {
    int64_t displacement;
    uint32_t size; // bytes of one access: one round of a string instruction, one lane of a gather
    bool read, written;
    bool prefetch; // a prefetch or cache flush, which neither reads nor writes
    xtrace_reg segment, base, index;
    uint8_t scale;
    uint8_t address_size;
    uint8_t lanes;      // of a gather or scatter, whose index is a vector; otherwise 0
    uint8_t index_size; // bytes of one lane of that vector
    xtrace_reg mask;    // the vector or mask register that says which lanes are active
    // Of bt, btc, btr and bts: a signed bit number, which moves the address by whole operands.
    xtrace_reg bit_offset;
};

enum xtrace_precision {
    XTRACE_NO_PRECISION,
    XTRACE_HALF, // bfloat16 too
    XTRACE_SINGLE,
    XTRACE_DOUBLE,
    XTRACE_EXTENDED, // x87
};

// The floating-point arithmetic of one execution. All zero for any other instruction.
struct xtrace_flops {
    uint16_t width;     // of the vector, in bits; 0 for scalar arithmetic
    uint8_t precision;  // enum xtrace_precision
    uint8_t operations; // over all lanes, masked or not; a fused multiply-add is two
};

#define XTRACE_MAX_LENGTH 15

// What an encoding does, wherever it lies. Instructions with the same bytes share one.
struct xtrace_op {
    const char *mnemonic;                       // lower case, without prefixes
    const xtrace_reg *reads;                    // each distinct register once
    const xtrace_reg *writes;                   // likewise
    const struct xtrace_memory_operand *memory; // those that are read come first
    int64_t branch_displacement; // of a direct branch's target from the next instruction
    uint8_t read_count, write_count, memory_count;
    uint8_t length;
    uint8_t bytes[XTRACE_MAX_LENGTH];
    uint8_t branch;   // enum xtrace_branch
    bool conditional; // a branch that may fall through
    bool repeats;     // a string instruction with a rep prefix
    bool undecoded;   // no decoder knows the bytes: the names are "(bad)", and the rest is empty
    struct xtrace_flops flops;
    const char *extension; // of the instruction set, in lower case: "base", "sse2", "avx512"
};

// A mapped file, or one of "[vdso]" and "[anonymous]".
struct xtrace_module {
    const char *path;
    uint64_t device, inode; // 0 unless it is a file
    uint64_t change_time;   // the file's ctime in nanoseconds, or 0: inodes get reused
};

// One instruction of the program. Equal addresses, modules and bytes give the same record, in
// every thread and process.
struct xtrace_insn {
    uint64_t address;
    const struct xtrace_op *op;
    const struct xtrace_module *module;
    uint64_t offset; // in the module's file, or in the vDSO; the address, in anonymous memory
    uint32_t number; // dense, from 0: an index for a counter's own arrays
};

#ifdef __cplusplus
}
#endif
