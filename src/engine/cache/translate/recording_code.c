#include "engine/cache/translate/recording_code.h"

#include "decode/registers.h"
#include "engine/task/path_log.h"

const struct path *recorded_path(const struct cache *cache, const struct fragment *fragment,
                                 unsigned done, bool taken, bool unfinished)
{
    struct path_instr instrs[FRAGMENT_MOST_INSTRS];
    bool wanted = cache->run->sink->detail >= DETAIL_PATH;

    if (!path_log_is_kept(cache->run))
        return NULL;
    for (unsigned i = 0; i < done && !wanted; i++)
        wanted = path_log_probes(cache->run, fragment->instrs[i].code);
    if (!wanted)
        return NULL;
    for (unsigned i = 0; i < done; i++) {
        const struct fragment_instr *instr = &fragment->instrs[i];

        instrs[i] = (struct path_instr){.insn = code_record(instr->code),
                                        .probes = path_log_probes(cache->run, instr->code),
                                        .taken = i + 1 < done ? instr->taken : taken};
    }
    return path_log_path(cache->run, instrs, done, unfinished);
}

void record_time(struct zone *out, uint32_t slot)
{
    X86(out, 0x0f, 0x31); // rdtsc
    x86_store(out, slot, RAX);
    x86_store_low(out, slot + sizeof(uint32_t), RDX);
}

static void copy_slot(struct emitter *emitter, uint32_t to, uint32_t from)
{
    enum general scratch = emit_spill_any(emitter, 0, ~LOOKUP_REGISTERS);

    x86_load(emitter->out, scratch, from);
    x86_store(emitter->out, to, scratch);
}

// Leaves in rcx what the addresses of all lanes have in common, with rax spilled too.
static void load_origin(struct emitter *emitter, const struct xtrace_memory_operand *operand)
{
    struct zone *out = emitter->out;

    if (operand->base)
        emit_restore(emitter, BIT(operand->base - REGISTER_RAX));
    emit_spill(emitter, BIT(RAX) | BIT(RCX));
    if (operand->base)
        x86_offset(out, RCX, operand->base - REGISTER_RAX, (int32_t)operand->displacement);
    else
        x86_set(out, RCX, operand->displacement);
    if (operand->segment) {
        x86_load(out, RAX, SLOT(fs_base));
        x86_sum(out, RCX, RCX, RAX);
    }
}

// The whole index register is stored from `slot` on, perhaps over words that are still to come. The
// addresses then replace the indices, from the last down, since they may be wider.
static void put_lanes_aside(struct emitter *emitter, const struct xtrace_memory_operand *operand,
                            uint32_t slot)
{
    struct zone *out = emitter->out;

    if (register_is_mask(operand->mask))
        x86_store_zmm(out, slot, register_vector_number(operand->index));
    else
        x86_store_ymm(out, slot, register_vector_number(operand->index));
    load_origin(emitter, operand);
    for (uint32_t lane = operand->lanes; lane--;) {
        if (operand->index_size == sizeof(int32_t))
            x86_load_s32(out, RAX, slot + lane * operand->index_size);
        else
            x86_load(out, RAX, slot + lane * operand->index_size);
        x86_scaled_sum(out, RAX, RCX, RAX, operand->scale);
        x86_store(out, slot + lane * sizeof(uint64_t), RAX);
    }
}

static void put_aside(struct emitter *emitter, const struct path *path, unsigned word)
{
    const struct source *source = &path->sources[word];
    uint32_t slot = VALUE_SLOT(word);

    switch (source->kind) {
    case SOURCE_ADDRESS: // of a gather or scatter: any other such instruction is stepped
        if (source->lane == 0)
            put_lanes_aside(emitter, path->instrs[source->instr].insn->op->memory, slot);
        break;
    case SOURCE_REGISTER:
        emit_restore(emitter, BIT(source->which));
        x86_store(emitter->out, slot, source->which);
        break;
    case SOURCE_FS_BASE:
        copy_slot(emitter, slot, SLOT(fs_base));
        break;
    case SOURCE_CALL_NUMBER:
        copy_slot(emitter, slot, SLOT(syscall_number));
        break;
    case SOURCE_CALL_TIME:
        copy_slot(emitter, slot, SLOT(syscall_time));
        break;
    case SOURCE_CALLER:
        emit_spill(emitter, BIT(RAX));
        X86(emitter->out, 0x48, 0x8b, 0x04, 0x24); // mov rax, [rsp]
        x86_store(emitter->out, slot, RAX);
        break;
    case SOURCE_TIME:
    case SOURCE_RETURN_TIME: // a fragment begins after its system call
        emit_spill(emitter, BIT(RAX) | BIT(RDX));
        record_time(emitter->out, slot);
        break;
    default: // the instruction's own code has these
        break;
    }
}

void record_before_instr(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    const struct path *path = fragment->path;
    unsigned *word = &emitter->next_word;

    if (!path || *word == path->words || path->sources[*word].instr != index)
        return;
    if (code_shape(fragment->instrs[index].code)->kind == SHAPE_SYSCALL)
        emit_state(emitter, STATE_PAST_SYSCALL);
    else
        emit_state_in(emitter, STATE_BEFORE, fragment, index);
    for (; *word < path->words && path->sources[*word].instr == index; ++*word)
        put_aside(emitter, path, *word);
}

void record_into_ring(struct emitter *emitter, const struct path *path, enum general scratch)
{
    struct zone *out = emitter->out;

    if (path->is_timed)
        x86_store_u32(out, SLOT(has_times), true);
    x86_load(out, RCX, SLOT(head));
    X86(out, 0x65, 0x48, 0xc7, 0x01); // mov qword gs:[rcx], ...
    x86_u32(out, path->number);
    for (uint32_t word = 1, at = sizeof(uint64_t); word < path->words;
         word++, at += sizeof(uint64_t)) {
        x86_load(out, scratch, VALUE_SLOT(word));
        // mov gs:[rcx + ...], scratch
        X86(out, 0x65, 0x48 | (scratch >> 3) << 2, 0x89,
            (at <= INT8_MAX ? 0x41 : 0x81) | (scratch & 7) << 3);
        x86_bytes(out, &at, at <= INT8_MAX ? 1 : sizeof at);
    }
    x86_offset(out, RCX, RCX, (int32_t)sizeof(uint64_t) * path->words);
    x86_store(out, SLOT(head), RCX);
}

void record_test_ring(struct zone *out)
{
    X86(out, 0x65, 0x0f, 0xb6, 0x0c, 0x25); // movzx ecx, byte gs:[...], the head's third
    x86_u32(out, SLOT(head) + 2);
    X86(out, 0x65, 0x0f, 0xb6, 0x89); // movzx ecx, byte gs:[rcx + ...]
    x86_u32(out, SLOT(is_past_block));
}
