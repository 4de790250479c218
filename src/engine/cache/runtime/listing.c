#include "engine/cache/runtime/listing.h"

#include <inttypes.h>
#include <stdlib.h>

#include "decode/decode.h"
#include "symbols/symbols.h"
#include "util/escape.h"

enum { PROGRAM_COLUMNS = 52 };

struct listing_writer {
    FILE *out;
    const struct fragment *fragment;
    unsigned shown; // how many of the program's instructions
};

static void write_heading(FILE *out, const struct fragment *fragment)
{
    char *place = fragment->instr_count ? symbols_describe(code_insn(fragment->instrs->code))
                                        : xstrdup("to be stepped");
    char *safe = escape_controls(place);

    fprintf(out, "xtrace: %s translation at %#" PRIx64 ", %s\n", fragment->origin ? "hot" : "first",
            key_address(fragment->key), safe);
    free(safe);
    free(place);
}

// Writes the program's next instruction in the left column, and returns the columns that it took.
static int write_next_instr(struct listing_writer *writer)
{
    const struct xtrace_insn *insn = code_insn(writer->fragment->instrs[writer->shown].code);
    const struct code *code = writer->fragment->instrs[writer->shown++].code;
    char text[DECODE_TEXT_SIZE];

    decode_bytes_text(code->bytes, code_shape(code)->length, insn->address, text);
    return fprintf(writer->out, "  %" PRIx64 "  %s", insn->address, text);
}

// How many of the program's instructions have begun at a place, going by the state map.
static unsigned instrs_begun(const struct listing_writer *writer, const struct state_entry *state,
                             uint32_t place)
{
    const struct fragment *fragment = writer->fragment;
    unsigned done = state->done;

    if (state->kind == STATE_LEAVING && state->exit->from == fragment)
        return state->exit->done;
    if (state->kind > STATE_WORKED || state->stack != STACK_EXACT)
        return 0;
    if (state->kind == STATE_COPIED)
        done = state_instrs_done(state, place);
    return done + (done < fragment->instr_count);
}

static void write_line(struct listing_writer *writer, unsigned begun, uint32_t place,
                       const char *text)
{
    // A jump that the path follows has no code of its own.
    while (writer->shown + 1 < begun) {
        write_next_instr(writer);
        fputc('\n', writer->out);
    }

    int columns = writer->shown < begun ? write_next_instr(writer) : 0;
    fprintf(writer->out, "%*s | %" PRIx32 "  %s\n",
            columns < PROGRAM_COLUMNS ? PROGRAM_COLUMNS - columns : 0, "", place, text);
}

void listing_write(FILE *out, const struct arena *arena, const struct fragment *fragment,
                   uint32_t end)
{
    struct listing_writer writer = {out, fragment, 0};

    write_heading(out, fragment);
    for (uint32_t place = fragment->entry; place < end;) {
        const struct state_entry *state = arena_find_state(arena, arena->address + place);
        char text[DECODE_TEXT_SIZE];
        size_t length = decode_bytes_text(arena->bytes + place, end - place, place, text);

        write_line(&writer, instrs_begun(&writer, state, place), place, text);
        place += length;
    }
}
