// Where a trace's bytes go: a file, a FIFO, a device, or our own stdout or stderr.
//
// A reader may take as long as it likes, to come or to read, unless a signal has ended the run.
// Each function that fails has printed why.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct outlet {
    char *name; // the path, if it has one
    enum {
        OUTLET_FILE,
        OUTLET_DEVICE,
        OUTLET_PIPE,
        OUTLET_STANDARD, // the program may share it, so its flags are not ours to change
    } kind;
    int descriptor; // -1 while a file rests
    bool may_block; // a write of more than PIPE_BUF could
    bool created, begun;
};

// Changes nothing in an existing file. On failure, there is nothing to close.
bool outlet_open(struct outlet *outlet, const char *path);
// For STDOUT_FILENO or STDERR_FILENO.
void outlet_open_standard(struct outlet *outlet, int descriptor);

// Empties a file. Until then, closing leaves the file system as it was found.
bool outlet_begin(struct outlet *outlet);
bool outlet_write(struct outlet *outlet, const void *bytes, size_t size);
// Lets a file do without a descriptor until the next write.
bool outlet_rest(struct outlet *outlet);
bool outlet_close(struct outlet *outlet);
