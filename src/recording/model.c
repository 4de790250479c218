#include "recording/model.h"

#include <string.h>

#include "decode/op.h"

static struct junction *junction_at(struct model *model, uint64_t address)
{
    struct junction *junction = map_get(&model->junctions, address);

    if (!junction) {
        junction = pool_take(&model->pool, sizeof *junction);
        map_put(&model->junctions, address, junction);
    }
    return junction;
}

static bool is_call(const struct xtrace_op *op)
{
    return op->branch == XTRACE_CALL || op->branch == XTRACE_INDIRECT_CALL;
}

static void find_calls(struct model *model, struct track *track, const struct path *path)
{
    uint64_t pushes[MOST_INSTRS] = {0};

    for (int i = 0; i < path->instr_count - track->returns; i++) {
        const struct xtrace_insn *insn = path->instrs[i].insn;

        if (is_call(insn->op))
            pushes[track->push_count++] = insn->address + insn->op->length;
        else if (insn->op->branch == XTRACE_RETURN && track->push_count)
            track->push_count--;
        else if (insn->op->branch == XTRACE_RETURN)
            track->pop_count++;
    }

    track->first_push = pushes[0];
    if (track->push_count > 1) {
        size_t size = (track->push_count - 1) * sizeof *pushes;

        track->later_pushes = memcpy(pool_take(&model->pool, size), pushes + 1, size);
    }
}

static void find_end(struct track *track, const struct path_instr *last)
{
    const struct xtrace_op *op = last->insn->op;

    track->last_address = last->insn->address;
    track->next = last->insn->address + op->length;
    if (last->taken && op_is_direct_branch(op))
        track->next += op->branch_displacement;

    track->returns = track->has_target && op->branch == XTRACE_RETURN;
    track->rsp_word = last->rsp.word[0] ? last->rsp.word[0] : RSP_WORD;
    track->rsp_offset = last->rsp.offset + (is_call(op) ? -8 : op->branch == XTRACE_RETURN ? 8 : 0);
}

struct track *model_add_path(struct model *model, const struct path *path)
{
    const struct path_instr *last = &path->instrs[path->instr_count - 1];
    bool has_target = last->target >= FIRST_VALUE_WORD && last->target == path->words - 1;
    unsigned value_count = path->words - FIRST_VALUE_WORD - has_target;
    unsigned strides = value_count ? (value_count + VALUE_STRIDE - 1) / VALUE_STRIDE : 1;
    struct track *track =
        pool_take(&model->pool, sizeof *track + strides * sizeof(uint64_t[VALUE_STRIDE]));

    track->start = path->instrs->insn->address;
    track->number = model->tracks.count;
    track->path_number = path->number;
    track->words = path->words;
    track->instr_count = path->instr_count;
    track->value_count = value_count;
    track->has_target = has_target;
    find_end(track, last);
    find_calls(model, track, path);

    struct junction *junction = junction_at(model, track->start);
    if (junction->tracks.count < PATH_RANK) {
        ARRAY_PUSH(junction->tracks, track);
        track->rank = junction->tracks.count;
    }
    ARRAY_PUSH(model->tracks, track);
    return track;
}

void model_finish(struct model *model)
{
    MAP_FOR_EACH(entry, &model->junctions)
        ARRAY_FINISH(((struct junction *)entry->value)->tracks);
    map_finish(&model->junctions);
    ARRAY_FINISH(model->tracks);
    pool_finish(&model->pool);
}
