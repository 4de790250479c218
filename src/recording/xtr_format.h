// The numbers of the recording format, which docs/recording.md specifies. None may ever change.
#pragma once

#include <assert.h>

#include "decode/op.h"
#include "path/notice.h"
#include "path/path.h"

#define RECORDING_MAGIC "\x89XTR\r\n\x1a\n"

enum {
    PLAIN_VERSION = 1,
    VALUES_VERSION, // only a recording with values has it
    RECORDING_VERSION = VALUES_VERSION,
    MAGIC_SIZE = sizeof RECORDING_MAGIC - 1,
    FILE_HEADER_SIZE = MAGIC_SIZE + 4,
    CHUNK_HEADER_SIZE = 8,
};

// A chunk holds one zstd frame for each.
enum section {
    SECTION_RECORDS,
    SECTION_PATH,
    SECTION_DETOURS,
    SECTION_VALUES,
    SECTION_COUNT,
};

enum record_kind {
    RECORD_START = 1,
    RECORD_END,
    RECORD_PATH_RECORDS,
    RECORD_PROCESS,
    RECORD_THREAD,
    RECORD_NOTICE,
    RECORD_AREA,
    RECORD_ENCODING,
    RECORD_INSTRUCTION,
    RECORD_PATH,
    RECORD_SEGMENT,
    RECORD_SYMBOL,
    RECORD_FUNCTION_START,
    RECORD_OBJECT,
    RECORD_MODULE,
    RECORD_SOURCE_FILE,
    RECORD_LINE,
    RECORD_STRING,
    RECORD_FIRST_OPTIONAL = 128, // a reader skips those from here on that it does not know
    RECORD_SCOPE = RECORD_FIRST_OPTIONAL,
    RECORD_INLINED,
    RECORD_INLINED_LACK,
    RECORD_GENERATED_NAME,
    RECORD_NAMED,
    RECORD_FRAME,
    RECORD_MARK,
    RECORD_HANDLER_RETURN,
};

enum {
    ENCODING_UNDECODED = 1 << 0,
    ENCODING_CONDITIONAL = 1 << 1,
    ENCODING_REPEATS = 1 << 2,

    OPERAND_READ = 1 << 0,
    OPERAND_WRITTEN = 1 << 1,
    OPERAND_PREFETCH = 1 << 2,

    AREA_KINDS = 4,
};

// What a reader accepts.
enum {
    MOST_SECTION_BYTES = 16 << 20,
    MOST_CHUNK_BYTES = 32 << 20,
    MOST_DEFINITIONS = 1 << 26, // of each kind
    MOST_THREADS_AHEAD = 1 << 16,
    MOST_SEGMENTS = 1 << 16, // of one module
    MOST_SCOPE_DEPTH = 1000,
    MOST_SIGNALS = 64,
    MOST_INSTRS = 96,
    MOST_WORDS = 4096,
    MOST_OPERANDS = 8,
    MOST_MASK_LANES = 64,
    MOST_OPERAND_BYTES = 1 << 16,
    MOST_ACCESSES = 16, // of one instruction
};

static_assert((int)MOST_INSTRS == PATH_MOST_INSTRS,
              "longer paths need a new version of the format");
static_assert(SOURCE_TARGET == 11 && SOURCE_RESULT == 15 && PROBE_FENCE == 16 &&
                  XTRACE_RETURN == 6 && NOTICE_HANDLER == 3,
              "recordings hold these numbers, so new ones go at the end");

// Whether its instruction has a word for lanes or rounds.
static inline bool has_work(const struct xtrace_op *op)
{
    return op->repeats || op_has_lanes(op);
}
