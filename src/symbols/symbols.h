// Names for places in a program's code. Not thread-safe.
//
// A place is a module and an offset, as in struct xtrace_insn. A module's file is read at the first
// question about it, and its lines at the first question about those. If the names or lines that
// are asked for cannot be had, one note for the module says why.
// Modules are told apart by pointer. Results live until xtrace exits, unless said otherwise.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <xtrace/insn.h>

// Whether the module is memory that the program has filled with code. This reads no file.
bool symbols_are_generated(const struct xtrace_module *module);

// A function, or what stands in for one. The same function is always the same pointer.
struct function;

// Never NULL.
struct function *symbols_function(const struct xtrace_module *module, uint64_t offset);

// One of:
//     puts, ns::f(int)             the most public of its aliases, demangled
//     pthread_kill@GLIBC_2.2.5     a version that is not the default one
//     puts@plt, strlen@resolver    a PLT stub; the resolver of an IFUNC
//     gzip+0x4a30                  no symbol: the function's start if the unwind table has it,
//                                  or else the start of the nameless stretch
//     [jit]                        code that the program made; see generated/generated_names.h
const char *symbols_function_name(struct function *function);

// What a place is to a call stack.
struct landing {
    uint64_t start;    // the offset at which its function begins
    bool is_entry;     // a jump here enters the function; a local label is no such place
    bool is_named;     // by a symbol
    bool is_stub;      // it is in a PLT stub or a retpoline thunk, which only passes a call on
    bool is_cold;      // it is in a part that the compiler has moved out of some function
    bool is_generated; // by the program
};

struct landing symbols_landing(const struct xtrace_module *module, uint64_t offset);

struct source_line {
    const char *file; // NULL if unknown; equal names within a module are the same pointer
    unsigned line;
};

struct source_line symbols_line(const struct xtrace_module *module, uint64_t offset);

// A function that the compiler has inlined, with those that it was inlined into. Scopes that agree
// in all this are the same pointer, wherever they lie in their module.
struct inline_scope {
    const struct inline_scope *outer; // NULL if it lies right in an ordinary function
    const struct xtrace_module *module;
    const char *symbol; // mangled if that is known, and otherwise qualified
    uint64_t entry;     // the address, as objdump shows it, of its out-of-line copy; 0 if unknown
};

// The innermost scope at a place, or NULL.
const struct inline_scope *symbols_inline_scope(const struct xtrace_module *module,
                                                uint64_t offset);

// Reads the module's names and lines now, for its file is about to go out of reach.
void symbols_read_ahead(const struct xtrace_module *module);

// The address that objdump shows for the offset; the offset itself if the file cannot tell.
uint64_t symbols_address(const struct xtrace_module *module, uint64_t offset);

// The inverse of symbols_address; the address itself if the file cannot tell.
uint64_t symbols_offset(const struct xtrace_module *module, uint64_t address);

// Addresses as objdump shows them.
struct extent {
    uint64_t start, end; // of all that is loaded; equal if the file cannot tell
    uint64_t mapped_at;  // of the page at `code_offset`
};

// Where a module lies, given the offset of a page that was mapped as its code.
struct extent symbols_extent(const struct xtrace_module *module, uint64_t code_offset);

// "lock", "table+0x40" or "app+0x4040" for data at an address as objdump shows it, in a string that
// the caller frees. Objects that share a name within a module are told apart: "lock (app+0x4040)".
char *symbols_describe_data(const struct xtrace_module *module, uint64_t address);

// "main+0x1c (app)", "gzip+0x4a3c" or "[jit] 0x7f00001c", in a string that the caller frees.
// It may hold any bytes that the program's names do.
char *symbols_describe(const struct xtrace_insn *insn);

struct entry_point {
    uint64_t offset;
    bool resolver; // of an IFUNC: the function proper begins at the address that this returns
};

// Calls `found` once for each function of the module that has a name that matches `glob`: any
// alias, mangled or demangled, with or without version, parameters and template arguments.
// Compiler clones (f.constprop.0) match as their original; PLT stubs and cold parts never match.
void symbols_find_entries(const struct xtrace_module *module, const char *glob,
                          void (*found)(void *user, struct entry_point entry), void *user);
