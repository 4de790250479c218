// libxtrace: reads the recordings that `xtrace --trace=xtr` writes. Build with the flags of
// `pkg-config --cflags --libs libxtrace`.
//
// A reader serves one thread at a time, and readers share nothing. The library never prints or
// exits. A damaged or cut file gives all that comes before the fault, and then an error.
//
// Instructions, modules, threads, processes and texts live until their reader is closed, whatever
// the other headers say. Of the functions that those declare, the library has only xtrace_register.
#ifndef XTRACE_READER_H
#define XTRACE_READER_H

#include <xtrace/counter.h>

#ifdef __cplusplus
extern "C" {
#endif

struct xtrace_reader;

// What a reader can be asked for: these, or XTRACE_WANTS() of any one kind in them.
#define XTRACE_READ_INSTRUCTIONS XTRACE_WANTS(XTRACE_EVENT_INSTRUCTION)
#define XTRACE_READ_ACCESSES (XTRACE_WANTS(XTRACE_EVENT_READ) | XTRACE_WANTS(XTRACE_EVENT_WRITE))
#define XTRACE_READ_PREFETCHES XTRACE_WANTS(XTRACE_EVENT_PREFETCH)
#define XTRACE_READ_THREADS \
    (XTRACE_WANTS(XTRACE_EVENT_THREAD_START) | XTRACE_WANTS(XTRACE_EVENT_THREAD_END))
#define XTRACE_READ_BRANCHES XTRACE_WANTS(XTRACE_EVENT_BRANCH)
#define XTRACE_READ_SIGNALS \
    (XTRACE_WANTS(XTRACE_EVENT_SIGNAL_ENTER) | XTRACE_WANTS(XTRACE_EVENT_SIGNAL_RETURN))
// An error, unless the recording was made with values=1.
#define XTRACE_READ_VALUES (XTRACE_WANTS(XTRACE_EVENT_DATA) | XTRACE_WANTS(XTRACE_EVENT_REGISTER))

// The file may be a pipe. If it cannot be read, the reader has an error and no events.
// NULL only if there is no memory, which the next four functions take for such a reader.
struct xtrace_reader *xtrace_reader_open(const char *path, uint32_t wants);

// Frees all that came from the reader.
void xtrace_reader_close(struct xtrace_reader *reader);

// NULL, or what is wrong and where. Look at it when the events have run out.
const char *xtrace_reader_error(const struct xtrace_reader *reader);

// Consecutive events of one thread, at least one. This structure grows only at the end.
struct xtrace_batch {
    const struct xtrace_thread *thread;
    const struct xtrace_event *events;
    size_t count;
};

// The next events of the kinds that are wanted, and of no other; or NULL at the end or at a fault.
// They are valid until the next call of this function or of xtrace_reader_fill. A string
// instruction is one instruction, however many rounds it makes.
const struct xtrace_batch *xtrace_reader_next(struct xtrace_reader *reader);

// A field of the events, and what an array of it holds.
enum xtrace_field {
    XTRACE_FIELD_ADDRESS, // uint64_t: 0 for a value; the signal's number, at a handler's entry
    XTRACE_FIELD_SIZE,    // uint32_t
    XTRACE_FIELD_KIND,    // uint8_t
    XTRACE_FIELD_TAKEN,   // bool
    XTRACE_FIELD_IP,      // uint64_t: the instruction's address, or 0 if there is none
    XTRACE_FIELD_INSN,    // uint32_t: its number, or UINT32_MAX
    XTRACE_FIELD_THREAD,  // uint32_t: the thread's number
    XTRACE_FIELD_OPERAND, // uint8_t
    XTRACE_FIELD_BYTES,   // uint8_t[XTRACE_ROW_BYTES]: a value's first bytes, and then zeros
};

// Only the areas of xsave and its like are longer.
#define XTRACE_ROW_BYTES 64

// Takes the next events, of any threads, as an array for each field. `arrays` is indexed by
// enum xtrace_field; a field is left out if its array is NULL or lies past `array_count`.
// Returns how many events there were, which is less than `room` only at the end or at a fault.
size_t xtrace_reader_fill(struct xtrace_reader *reader, void *const *arrays, size_t array_count,
                          size_t room);

// The recorded run. This structure grows only at the end.
struct xtrace_run {
    const char *const *command; // its words, and then NULL
    const char *const *filters; // the options that chose what was recorded, and then NULL
    uint64_t start_time;        // nanoseconds of CLOCK_REALTIME

    // These are known once the events have run out.
    int32_t exit_code;   // -1 unless the program exited
    int32_t exit_signal; // 0 unless a signal ended it
    bool complete;       // the file is sound, and the run was recorded to its end
    bool lacks_masks;    // the file is too old to hold masks, so masked operands were given whole
};

// Never NULL. Later reading updates it.
const struct xtrace_run *xtrace_reader_run(const struct xtrace_reader *reader);

// The instruction or the thread with this number; NULL if the reader has not come to it.
const struct xtrace_insn *xtrace_reader_insn(const struct xtrace_reader *reader, uint32_t number);
const struct xtrace_thread *xtrace_reader_thread(const struct xtrace_reader *reader,
                                                 uint32_t number);

// An instruction in words. This structure grows only at the end.
struct xtrace_description {
    // As --by=function names it. Generated code is "[jit]" until the reader has come to its name,
    // which may be at the end of the file.
    const char *function;
    const char *file;        // of its source, or NULL
    uint32_t line;           // or 0
    const char *disassembly; // in Intel syntax
};

// The result and its `disassembly` are valid until the next call. NULL if there is no memory.
const struct xtrace_description *xtrace_reader_describe(struct xtrace_reader *reader,
                                                        const struct xtrace_insn *insn);

#ifdef __cplusplus
}
#endif

#endif
