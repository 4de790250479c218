// The interface between xtrace and its counters.
//
// A counter declares tables and adds to their cells; it prints nothing. xtrace writes the tables
// in every format, breaks them down for --by, and compares and merges them.
//
// A counter has one state, but many sheets. A sheet is one copy of its tables: with each tally
// comes the sheet of that tally's function, thread and so on. When the run is over, xtrace sums
// these into a sheet for the whole run and one for each --by row, and has the counter finish them.
//
// Callbacks are made one at a time, and the functions below may be called only from within one.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "insn.h"

#ifdef __cplusplus
extern "C" {
#endif

// Changes when a counter built for an earlier one would no longer work.
#define XTRACE_ABI_VERSION 1

// A process of the program. It lives until xtrace exits.
struct xtrace_process {
    uint32_t number; // from 0, in order of creation
    int32_t pid;
    const char *path; // of its executable; changes at an exec
    // As /proc/PID/cmdline has them, and then NULL; they change at an exec too. NULL if unknown.
    const char *const *arguments;
};

// A thread of the program. It lives until xtrace exits.
struct xtrace_thread {
    uint32_t number; // from 0, in order of creation, over all processes
    int32_t tid;     // as it was created
    const struct xtrace_process *process;
};

// What one thread did with one instruction since the last tally of that pair. Tallies come in no
// particular order, and add up.
struct xtrace_tally {
    const struct xtrace_insn *insn;
    const struct xtrace_thread *thread;
    uint64_t executions; // may be 0 when a string instruction or a gather was interrupted
    uint64_t taken;      // executions in which a branch was taken
    uint64_t rounds;     // of a string instruction with a rep prefix
    uint64_t idle;       // executions of such an instruction that had no round to make
    uint64_t lanes;      // active lanes of a gather or scatter
    // 1 for an instruction's first execution in the whole run; more only with XTRACE_WANTS_SUMS.
    uint64_t firsts;
    // Of an instruction with an op->mask: its active lanes, and its executions that had none.
    uint64_t active_lanes, empty_masks;
};

enum xtrace_event_kind {
    // The instruction has run. Its accesses follow, in the order of its memory operands, a read
    // before a write of the same one, round by round and lane by lane. A string instruction or a
    // gather that is interrupted gives the accesses so far with no such event before them.
    // Under --rep=each, every round is an instruction. A masked instruction has only the accesses
    // that its mask lets through: see enum xtrace_masked_access.
    XTRACE_EVENT_INSTRUCTION,
    XTRACE_EVENT_READ,
    XTRACE_EVENT_WRITE,
    XTRACE_EVENT_PREFETCH,
    // These two have no instruction, and no filter holds them back.
    XTRACE_EVENT_THREAD_START,
    XTRACE_EVENT_THREAD_END,
    // A pthread routine is entered, before its first instruction, or left, after its `ret`.
    // The instruction of both is the routine's first.
    XTRACE_EVENT_SYNC_ENTER,
    XTRACE_EVENT_SYNC_EXIT,
    // A jump, call or return has run. It has the `address` and `taken` of the instruction's own
    // event, and follows that and its accesses. Branches alone cost much less than instructions.
    XTRACE_EVENT_BRANCH,
    // A signal handler is about to run, or its rt_sigreturn has. One that leaves by longjmp has no
    // return. These two have no instruction; regions and windows hold them back.
    XTRACE_EVENT_SIGNAL_ENTER,
    XTRACE_EVENT_SIGNAL_RETURN,

    // The bytes that the access just before it has read or written. The two are in the same call.
    XTRACE_EVENT_DATA,
    // A register that the instruction has written, as it was afterwards. These follow all its other
    // events. Of rflags, it has the six status flags. A system call has none.
    XTRACE_EVENT_REGISTER,
};

// The bit that asks for one kind of event.
#define XTRACE_WANTS(kind) (UINT32_C(1) << (kind))
// Instructions, reads and writes with their values. Events come late, when the program has long
// since moved on: to read its memory or its registers from a callback gives what they hold by then.
#define XTRACE_WANTS_VALUES                                                     \
    (XTRACE_WANTS(XTRACE_EVENT_INSTRUCTION) | XTRACE_WANTS(XTRACE_EVENT_READ) | \
     XTRACE_WANTS(XTRACE_EVENT_WRITE) | XTRACE_WANTS(XTRACE_EVENT_DATA) |       \
     XTRACE_WANTS(XTRACE_EVENT_REGISTER))
// Sync events without their `time` are much cheaper to record.
#define XTRACE_WANTS_TIMES (UINT32_C(1) << 31)
// Lets xtrace leave out an access to 64-byte lines of which the same sheet has already had one, in
// the same version of the address space. That is much faster.
#define XTRACE_WANTS_NEW_LINES (UINT32_C(1) << 30)

// Lets xtrace add up the tallies of instructions that differ only in their place, a displacement or
// an immediate. The sum names any one of them. That shortens the run of a large program.
#define XTRACE_WANTS_SUMS (UINT32_C(1) << 29)
// For xtrace_stack(), with tallies or with events. Those of one call then share their call stack.
#define XTRACE_WANTS_STACKS (UINT32_C(1) << 26)

// Try and timed forms are the same routine, with their own `name`.
enum xtrace_sync_routine {
    XTRACE_SYNC_BROADCAST,
    XTRACE_SYNC_SIGNAL,
    XTRACE_SYNC_LOCK,
    XTRACE_SYNC_UNLOCK,
    XTRACE_SYNC_JOIN,
    XTRACE_SYNC_WAIT,
    XTRACE_SYNC_BARRIER,
    XTRACE_SYNC_BARRIER_INIT,
    XTRACE_SYNC_READ_LOCK,
    XTRACE_SYNC_WRITE_LOCK,
    XTRACE_SYNC_RWLOCK_UNLOCK,
};

// One call of a pthread routine. This structure grows only at the end.
struct xtrace_sync {
    const char *name;        // "pthread_mutex_trylock"
    uint32_t routine;        // enum xtrace_sync_routine
    int32_t result;          // at the exit
    uint64_t object;         // the first argument, at the exit too
    uint64_t third_argument; // the thread count, for pthread_barrier_init
    uint64_t caller;         // the address that it returns to
    uint64_t time;           // nanoseconds of CLOCK_REALTIME, with XTRACE_WANTS_TIMES
    uint64_t futex_waits;    // at the exit: how many the call reached,
    uint64_t waited;         // and the nanoseconds that they took
};

struct xtrace_event {
    const struct xtrace_insn *insn;
    union {
        // Of an access; or where a jump, call or return leads, whether or not it is taken.
        uint64_t address;
        const struct xtrace_sync *sync;
        const uint8_t *bytes; // of a value: `size` of them, little-endian, and not aligned
        int32_t signal;       // at a handler's entry: its number, or 0 if a recording lacks that
    };
    uint32_t size;   // of an access or a value, in bytes
    uint8_t kind;    // enum xtrace_event_kind
    uint8_t operand; // of an access or its data: its index in insn->op->memory; or the xtrace_reg
    bool taken;      // of a branch
};

// What a column's cells hold, and so what the sum of two is. Every cell starts at 0.
enum xtrace_cell_kind {
    XTRACE_SUM,
    XTRACE_MAXIMUM,
    XTRACE_BITS, // a set, for working tables; the sum is the union
    XTRACE_TEXT, // a value of xtrace_name(), or 0 for none; a sum keeps the first
};

// Hints for text reports.
enum xtrace_column_flags {
    XTRACE_SHARE = 1 << 0,       // show each cell's share of the column, or of a fixed first row
    XTRACE_OF_PREVIOUS = 1 << 1, // show each cell as a percentage of the one to its left
    XTRACE_RANKS = 1 << 2,       // the sum of such columns orders named rows, and sizes the bars
    XTRACE_UNLISTED = 1 << 3,    // leave it out of text reports
};

struct xtrace_column {
    const char *key;   // in JSON and CSV: lower case, with underscores
    const char *title; // in text; NULL for the key
    uint32_t kind;     // enum xtrace_cell_kind
    uint32_t flags;    // enum xtrace_column_flags
    // These make a headline of this column's first cell, in a table of totals or of fixed rows: a
    // column of the --by tables in text, and an event of the callgrind format. Give no event to a
    // cell that `finish` sets.
    const char *headline; // "mem reads"
    const char *event;    // "Dr": a letter, then letters and digits
};

enum xtrace_table_shape {
    XTRACE_TOTALS,     // one row, number 0, which has no name
    XTRACE_FIXED_ROWS, // those in `rows`, by index; all are reported, in that order
    XTRACE_NAMED_ROWS, // a row for each value of xtrace_name() that is used
    // A row for each number that is used. It is summed like any other but never reported: it holds
    // what `finish` needs and cannot be a plain count, such as a set of addresses.
    XTRACE_WORKING,
};

struct xtrace_row {
    const char *key;
    const char *title; // in text; NULL for the key
    uint32_t depth;    // 1 or more for a part of a row above it
};

struct xtrace_table {
    // In JSON, the object that holds the table. With NULL, which named rows cannot have, its rows
    // or its totals lie directly in the counter's object.
    const char *key;
    const char *title; // in text, the heading over the rows' names
    uint32_t shape;    // enum xtrace_table_shape
    uint32_t column_count;
    const struct xtrace_column *columns;
    uint32_t row_count;
    const struct xtrace_row *rows;
    // Optional, for named rows: the group under which text lists and sums a row, as a value of
    // xtrace_name(), or 0. It is also called for saved reports, with no `create` before it.
    uint64_t (*group)(const char *row);
};

// A quotient, worked out when a report is written, and left out if an operand is absent or the
// divisor is 0. Operands are JSON paths such as "memaccess.bytes_read", in any counter.
struct xtrace_ratio {
    const char *key, *title;
    const char *dividend;
    const char *divisor[2]; // their sum; the second may be NULL
};

struct xtrace_argument {
    const char *key, *value;
};

struct xtrace_sheet;

// A counter, and all that it points to, must stay valid and unchanged until xtrace exits.
// This structure grows only at the end; the ones in its arrays are fixed for an ABI version.
struct xtrace_counter {
    uint32_t abi_version; // XTRACE_ABI_VERSION
    uint32_t size;        // sizeof(struct xtrace_counter)
    const char *name;     // the report's title and its JSON key
    const char *summary;  // a few words beside the title
    uint32_t table_count;
    const struct xtrace_table *tables;
    uint32_t ratio_count;
    const struct xtrace_ratio *ratios;

    // Each callback may be NULL. A sheet, a tally or an argument is valid only during the call.

    // Called before the program starts, to set *user for the other callbacks. Returns NULL, or one
    // line that says what is wrong, in which case the program is not run and nothing is destroyed.
    const char *(*create)(void **user, const struct xtrace_argument *arguments, size_t count);
    void (*destroy)(void *user);
    // Called for each tally that passes the filters. Under --rep=each, `executions` of a string
    // instruction is already rounds + idle.
    void (*tally)(void *user, struct xtrace_sheet *sheet, const struct xtrace_tally *tally);
    // Called after the run, once for each sheet that is reported. It may set the cells that do not
    // add up, such as counts of distinct things, from the sheet's working tables.
    void (*finish)(void *user, struct xtrace_sheet *sheet);

    // Order and addresses cost time while the program runs, so ask only for what is needed.
    uint32_t wants; // XTRACE_WANTS() of each kind, and any of the other XTRACE_WANTS bits
    // Called with the next events of one thread that pass the filters. They are only of the kinds
    // in `wants`. The batches of different threads come in no exact order.
    void (*events)(void *user, struct xtrace_sheet *sheet, const struct xtrace_thread *thread,
                   const struct xtrace_event *events, size_t count);
};

// What a plugin defines. Its report goes under "plugins.NAME", in the paths of its ratios too.
// Loaded again, it is a separate copy with statics of its own, which reports as NAME-2, and so on.
extern const struct xtrace_counter xtrace_plugin __attribute__((visibility("default")));

// Initialisers for the fields that come in pairs.
#define XTRACE_COUNTER_VERSION \
    .abi_version = XTRACE_ABI_VERSION, .size = sizeof(struct xtrace_counter)
#define XTRACE_TABLES(array) .table_count = sizeof(array) / sizeof *(array), .tables = (array)
#define XTRACE_RATIOS(array) .ratio_count = sizeof(array) / sizeof *(array), .ratios = (array)
#define XTRACE_COLUMNS(array) .column_count = sizeof(array) / sizeof *(array), .columns = (array)
#define XTRACE_ROWS(array) .row_count = sizeof(array) / sizeof *(array), .rows = (array)

// The number, never 0, that stands for this text as a row's name or in a text cell. The text is
// copied. This is a search: keep the result rather than ask again for each tally.
uint64_t xtrace_name(const char *text);

// The cells of a row, one for each column; valid as long as the sheet. `table` is an index.
uint64_t *xtrace_cells(struct xtrace_sheet *sheet, uint32_t table, uint64_t row);

// Visits a table's rows, named and working ones in no particular order. Start with *cursor at 0;
// returns the next row's cells and sets *row, or returns NULL. Add no row to that table meanwhile.
uint64_t *xtrace_next_row(const struct xtrace_sheet *sheet, uint32_t table, size_t *cursor,
                          uint64_t *row);

// A thread's address space, as of the tally or the events in hand. A fork or an exec makes a new
// one. These functions know its contents only if some counter or trace asks for events.
struct xtrace_space {
    uint32_t number; // from 0
    // Never 0. The same for as long as the answers below are, and in no other space.
    uint64_t version;
};

struct xtrace_space xtrace_space(const struct xtrace_thread *thread);

enum xtrace_area {
    XTRACE_STACK,   // of any thread
    XTRACE_HEAP,    // all other private memory that is no file's
    XTRACE_GLOBALS, // the program and its libraries, as they are loaded
    XTRACE_OTHER,   // mapped files, shared memory and the kernel's pages
};

// The same for all of a page.
enum xtrace_area xtrace_area(const struct xtrace_thread *thread, uint64_t address);

// Values of xtrace_name(): "table+0x40" or "heap 0x5555555592a0"; and the function that holds an
// address, as --by=function names it. These are searches too.
uint64_t xtrace_data_name(const struct xtrace_thread *thread, uint64_t address);
uint64_t xtrace_function_name(const struct xtrace_thread *thread, uint64_t address);

// A frame of a call stack, as --calls has them. This structure grows only at the end.
struct xtrace_frame {
    const struct xtrace_frame *caller; // NULL for the outermost
    const char *function;              // lives until xtrace exits
    const struct xtrace_module *module;
    uint32_t depth; // 1 for the outermost
    // A hash of its function, its module and all its callers', to keep figures by stack.
    uint64_t hash;
};

// The innermost frame under which the tally or the events in hand ran, valid for the call. It
// needs XTRACE_WANTS_STACKS, and is NULL for a thread that has no frame yet.
const struct xtrace_frame *xtrace_stack(const struct xtrace_thread *thread);

#ifdef __cplusplus
}
#endif
