#include "symbols/line_program.h"

#include <dwarf.h>

bool line_program_init(struct line_program *program, struct scanner bytes)
{
    uint64_t length = scan_fixed(&bytes, 4);
    size_t offset_size = length == UINT32_MAX ? 8 : 4;
    struct scanner unit = scan_part(&bytes, offset_size == 8 ? scan_fixed(&bytes, 8) : length);
    unsigned version = scan_fixed(&unit, 2);

    if (version >= 5)
        unit = scan_after(unit, 2); // the sizes of an address and a segment selector

    struct scanner header = scan_part(&unit, scan_fixed(&unit, offset_size));
    program->code = unit;
    program->address_unit = scan_fixed(&header, 1);
    header = scan_after(header, version >= 4 ? 2 : 1); // operations per instruction; is_stmt
    program->line_base = (int8_t)scan_fixed(&header, 1);
    program->line_range = scan_fixed(&header, 1);
    program->first_special = scan_fixed(&header, 1);
    program->operand_counts = header;
    return version >= 2 && version <= 5 && program->line_range && program->first_special;
}

static uint64_t advance_of(const struct line_program *program, unsigned opcode)
{
    return (opcode - program->first_special) / program->line_range * program->address_unit;
}

// Returns whether the opcode makes a row.
static bool run_standard(struct line_program *program, unsigned opcode, struct line_row *row)
{
    struct scanner *code = &program->code;

    switch (opcode) {
    case DW_LNS_copy:
        return true;
    case DW_LNS_advance_pc:
        row->address += scan_leb128(code, false) * program->address_unit;
        break;
    case DW_LNS_advance_line:
        row->line += scan_leb128(code, true);
        break;
    case DW_LNS_set_file:
        row->file = scan_leb128(code, false);
        break;
    case DW_LNS_const_add_pc:
        row->address += advance_of(program, UINT8_MAX);
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += scan_fixed(code, 2);
        break;
    default:
        for (unsigned n = scan_fixed_at(program->operand_counts, opcode - 1, 1); n > 0; n--)
            scan_leb128(code, false);
    }
    return false;
}

// Returns whether the opcode ends the sequence.
static bool run_extended(struct line_program *program, struct line_row *row)
{
    struct scanner operation = scan_part(&program->code, scan_leb128(&program->code, false));
    unsigned opcode = scan_fixed(&operation, 1);

    if (opcode == DW_LNE_set_address)
        row->address = scan_fixed(&operation, sizeof row->address);
    return opcode == DW_LNE_end_sequence;
}

bool line_program_next(struct line_program *program, line_rows *rows)
{
    struct line_row row = {.file = 1, .line = 1};
    bool ended = false;

    rows->count = 0;
    while (!ended && scan_left(program->code)) {
        unsigned opcode = scan_fixed(&program->code, 1);
        bool makes_row = true;

        if (opcode >= program->first_special) {
            row.address += advance_of(program, opcode);
            row.line +=
                program->line_base + (opcode - program->first_special) % program->line_range;
        } else if (opcode == 0) {
            makes_row = ended = run_extended(program, &row);
        } else {
            makes_row = run_standard(program, opcode, &row);
        }
        if (makes_row)
            ARRAY_PUSH(*rows, row);
    }
    return ended;
}
