// Reads the records of processes and threads, which live until xtrace exits, and of their notices.
// A fault shows in the cursor, and then the result is of no use.
#pragma once

#include "path/inventory.h"
#include "path/notice.h"
#include "recording/read_names.h"
#include "util/map.h"

// Zeroed but for `inventory`, it is ready for use.
struct thread_reader {
    struct inventory *inventory;
    struct map processes, threads; // by number
};

void read_process(struct thread_reader *reader, struct cursor *record);
void read_thread(struct thread_reader *reader, struct cursor *record);

// The thread whose number comes next.
const struct xtrace_thread *take_thread(const struct thread_reader *reader, struct cursor *record);

struct notice read_string(const struct thread_reader *reader, struct cursor *record);
struct notice read_notice(const struct thread_reader *reader, struct cursor *record);
// Its name goes to `text`.
struct notice read_mark(const struct thread_reader *reader, struct cursor *record,
                        char text[MARK_MOST_TEXT + 1]);
struct notice read_frame(const struct thread_reader *reader, const struct name_reader *names,
                         struct cursor *record);
struct notice read_area(const struct thread_reader *reader, const struct name_reader *names,
                        struct cursor *record);

void thread_reader_finish(struct thread_reader *reader);
