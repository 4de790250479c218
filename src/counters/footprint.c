// footprint: the distinct cache lines and pages that were executed, read or written.
#include <stdlib.h>

#include "counters/built_in.h"
#include "util/alloc.h"

enum {
    AREAS,
    TOUCHED // a row for each page, with a column for each kind of area and a bit for each line
};
enum {
    TOTAL,
    CODE,
    FIRST_DATA, // enum xtrace_area follows
    KIND_COUNT = FIRST_DATA + XTRACE_OTHER + 1
};
enum { LINES, PAGES, BYTES };
enum {
    LINE_SHIFT = 6,
    PAGE_SHIFT = 12,
    LINES_IN_PAGE = 1 << (PAGE_SHIFT - LINE_SHIFT),
    SPACE_SHIFT = 57 - PAGE_SHIFT, // above the widest page number
    MEMO_COUNT = 1 << 14,
};

// Where a page's accesses were noted last.
struct line_memo {
    uint64_t page, version;
    const struct xtrace_sheet *sheet;
    uint64_t *lines;
};

static const char *create(void **user, const struct xtrace_argument *arguments, size_t count)
{
    (void)arguments, (void)count;
    *user = xcalloc(MEMO_COUNT, sizeof(struct line_memo));
    return NULL;
}

static uint64_t *touched_lines(struct xtrace_sheet *sheet, struct xtrace_space space, uint64_t page,
                               unsigned kind)
{
    return &xtrace_cells(sheet, TOUCHED, page ^ (uint64_t)space.number << SPACE_SHIFT)[kind - CODE];
}

static uint64_t bit_of(uint64_t line)
{
    return UINT64_C(1) << line % LINES_IN_PAGE;
}

static void count_code(void *user, struct xtrace_sheet *sheet, const struct xtrace_tally *tally)
{
    struct xtrace_space space = xtrace_space(tally->thread);
    uint64_t first = tally->insn->address >> LINE_SHIFT;
    uint64_t last = (tally->insn->address + tally->insn->op->length - 1) >> LINE_SHIFT;

    (void)user;
    for (uint64_t line = first; line <= last; line++)
        *touched_lines(sheet, space, line / LINES_IN_PAGE, CODE) |= bit_of(line);
}

static void count_accesses(void *user, struct xtrace_sheet *sheet,
                           const struct xtrace_thread *thread, const struct xtrace_event *events,
                           size_t count)
{
    struct xtrace_space space = xtrace_space(thread);
    struct line_memo *memos = user;

    for (const struct xtrace_event *event = events; event < events + count; event++) {
        if (event->kind != XTRACE_EVENT_READ && event->kind != XTRACE_EVENT_WRITE)
            continue;

        uint64_t line = event->address >> LINE_SHIFT;
        uint64_t last = (event->address + event->size - 1) >> LINE_SHIFT;
        do {
            uint64_t page = line / LINES_IN_PAGE;
            struct line_memo *memo = &memos[page % MEMO_COUNT];

            if (__builtin_expect(memo->page != page || memo->version != space.version ||
                                     memo->sheet != sheet,
                                 false)) {
                unsigned kind = FIRST_DATA + xtrace_area(thread, page << PAGE_SHIFT);

                *memo = (struct line_memo){page, space.version, sheet,
                                           touched_lines(sheet, space, page, kind)};
            }
            if (!(*memo->lines & bit_of(line)))
                *memo->lines |= bit_of(line);
        } while (line++ < last);
    }
}

static void add_page(struct xtrace_sheet *sheet, unsigned kind, uint64_t lines)
{
    uint64_t *cells = xtrace_cells(sheet, AREAS, kind);

    cells[LINES] += __builtin_popcountll(lines);
    cells[PAGES] += lines != 0;
    cells[BYTES] = cells[LINES] << LINE_SHIFT;
}

static void finish(void *user, struct xtrace_sheet *sheet)
{
    const uint64_t *lines;
    size_t cursor = 0;
    uint64_t row;

    (void)user;
    while ((lines = xtrace_next_row(sheet, TOUCHED, &cursor, &row))) {
        uint64_t all = 0;

        for (unsigned kind = CODE; kind < KIND_COUNT; kind++) {
            add_page(sheet, kind, lines[kind - CODE]);
            all |= lines[kind - CODE];
        }
        add_page(sheet, TOTAL, all);
    }
}

static const struct xtrace_row area_rows[KIND_COUNT] = {
    [TOTAL] = {.key = "total"},
    [CODE] = {.key = "code", .depth = 1},
    [FIRST_DATA + XTRACE_STACK] = {.key = "stack", .depth = 1},
    [FIRST_DATA + XTRACE_HEAP] = {.key = "heap", .depth = 1},
    [FIRST_DATA + XTRACE_GLOBALS] = {.key = "globals", .depth = 1},
    [FIRST_DATA + XTRACE_OTHER] = {.key = "other", .depth = 1},
};

static const struct xtrace_column area_columns[] = {
    [LINES] = {.key = "lines", .flags = XTRACE_SHARE | XTRACE_RANKS, .headline = "cache lines"},
    [PAGES] = {.key = "pages"},
    [BYTES] = {.key = "bytes", .title = "bytes in lines"},
};

static const struct xtrace_column touched_columns[KIND_COUNT - CODE] = {
    {.key = "code", .kind = XTRACE_BITS},  {.key = "stack", .kind = XTRACE_BITS},
    {.key = "heap", .kind = XTRACE_BITS},  {.key = "globals", .kind = XTRACE_BITS},
    {.key = "other", .kind = XTRACE_BITS},
};

static const struct xtrace_table tables[] = {
    [AREAS] = {.shape = XTRACE_FIXED_ROWS, XTRACE_COLUMNS(area_columns), XTRACE_ROWS(area_rows)},
    [TOUCHED] = {.key = "touched", .shape = XTRACE_WORKING, XTRACE_COLUMNS(touched_columns)},
};

const struct xtrace_counter footprint_counter = {
    XTRACE_COUNTER_VERSION,
    .name = "footprint",
    .summary = "distinct 64-byte lines and 4 KiB pages touched",
    XTRACE_TABLES(tables),
    .create = create,
    .destroy = free,
    .tally = count_code,
    .finish = finish,
    .wants =
        XTRACE_WANTS(XTRACE_EVENT_READ) | XTRACE_WANTS(XTRACE_EVENT_WRITE) | XTRACE_WANTS_NEW_LINES,
    .events = count_accesses,
};
