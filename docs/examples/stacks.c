// A plugin on call stacks: the bytes written under each stack, cut to its innermost three frames.
//
//     cc -shared -fPIC -O2 $(pkg-config --cflags xtrace) -o stacks.so stacks.c
//     xtrace --plugin=stacks.so ls
#include <stdio.h>

#include <xtrace/counter.h>

enum { FRAMES = 3, LONGEST_ROW = 1024 };
enum { BY_STACK, ROW_NAMES };

static uint64_t name_of(const struct xtrace_frame *frame)
{
    char name[LONGEST_ROW];
    size_t length = 0;

    for (int i = 0; frame && i < FRAMES && length < sizeof name; i++, frame = frame->caller)
        length +=
            snprintf(name + length, sizeof name - length, i ? " < %s" : "%s", frame->function);
    return xtrace_name(name);
}

static void count(void *user, struct xtrace_sheet *sheet, const struct xtrace_thread *thread,
                  const struct xtrace_event *events, size_t count)
{
    const struct xtrace_frame *frame = xtrace_stack(thread);

    (void)user;
    if (!frame)
        return;

    // Naming a stack is slow, so its name is kept under its hash.
    uint64_t *row = xtrace_cells(sheet, ROW_NAMES, frame->hash);
    if (!*row)
        *row = name_of(frame);

    uint64_t *bytes = xtrace_cells(sheet, BY_STACK, *row);
    for (size_t i = 0; i < count; i++)
        *bytes += events[i].size;
}

static const struct xtrace_column bytes[] = {
    {.key = "bytes", .flags = XTRACE_SHARE | XTRACE_RANKS}};
static const struct xtrace_column name[] = {{.key = "name", .kind = XTRACE_TEXT}};

static const struct xtrace_table tables[] = {
    [BY_STACK] = {.key = "written",
                  .title = "stack",
                  .shape = XTRACE_NAMED_ROWS,
                  XTRACE_COLUMNS(bytes)},
    [ROW_NAMES] = {.shape = XTRACE_WORKING, XTRACE_COLUMNS(name)},
};

const struct xtrace_counter xtrace_plugin = {
    XTRACE_COUNTER_VERSION,
    .name = "stacks",
    .summary = "bytes written, by call stack",
    XTRACE_TABLES(tables),
    .wants = XTRACE_WANTS(XTRACE_EVENT_WRITE) | XTRACE_WANTS_STACKS,
    .events = count,
};
