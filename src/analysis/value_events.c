#include "analysis/value_events.h"
#include "path/path_events.h"

// NULL if a damaged recording lacks them.
static const uint8_t *bytes_of(struct batch *batch, const struct path *path,
                               const struct path_instr *instr, const uint64_t *record,
                               const struct xtrace_event *access, struct access_place place)
{
    const struct path_value *value = path_access_value(path, instr, access, place.lane);

    if (!value)
        return NULL;
    if (!value->string)
        return path_value_bytes(value, record, &batch->values->rooms[batch->count]) +
               (instr->insn->op->repeats ? 0 : place.offset);
    return strings_find(&batch->values->strings, value->string - 1,
                        formula_value(path_string_address(path, instr, value), record) +
                            place.offset,
                        access->size);
}

void value_events_access(struct batch *batch, const struct path *path,
                         const struct path_instr *instr, const uint64_t *record,
                         struct xtrace_event access, struct access_place place)
{
    if (batch->count + 2 > BATCH_EVENTS)
        batch_flush(batch);
    batch_add(batch, access);
    access.bytes = bytes_of(batch, path, instr, record, &access, place);
    access.kind = XTRACE_EVENT_DATA;
    if (access.bytes)
        batch_add(batch, access);
}

void value_events_registers(struct batch *batch, const struct path *path,
                            const struct path_instr *instr, const uint64_t *record)
{
    for (unsigned i = 0; i < instr->value_count; i++) {
        const struct path_value *value = &path->values[instr->first_value + i];

        if (value->kind != VALUE_REGISTER)
            continue;
        if (batch->count == BATCH_EVENTS)
            batch_flush(batch);
        batch_add(batch,
                  (struct xtrace_event){
                      instr->insn,
                      .bytes = path_value_bytes(value, record, &batch->values->rooms[batch->count]),
                      .size = value->size, .kind = XTRACE_EVENT_REGISTER, .operand = value->which});
    }
}

// Values imply the events of instructions, so each instruction's patterns begin with its own.
void value_events_piece(struct batch *batch, const struct piece *piece, const uint64_t *record)
{
    const struct pattern *pattern = piece->patterns, *end = pattern + piece->pattern_count;

    for (const struct path_instr *instr = piece->first; instr <= piece->last; instr++) {
        do {
            struct xtrace_event event = pattern_event(pattern++, record);

            if (event.kind == XTRACE_EVENT_READ || event.kind == XTRACE_EVENT_WRITE)
                value_events_access(batch, piece->path, instr, record, event,
                                    (struct access_place){0});
            else
                batch_add(batch, event);
        } while (pattern < end && pattern->event.kind != XTRACE_EVENT_INSTRUCTION);
        value_events_registers(batch, piece->path, instr, record);
    }
}
