#include "digest.h"

#include <string.h>

#include "../unit.h"
#include "decode/masks.h"
#include "decode/op.h"

uint64_t digest_mix(uint64_t first, uint64_t second)
{
    uint64_t mixed = (first * 0x9e3779b97f4a7c15U + second + 1) * 0xbf58476d1ce4e5b9U;

    return mixed ^ mixed >> 31;
}

static void on_tally(void *user, const struct xtrace_tally *tally, bool stepped)
{
    struct digest *digest = user;
    const uint64_t counts[] = {tally->executions, tally->taken, tally->rounds,
                               tally->idle,       tally->lanes, tally->active_lanes,
                               tally->empty_masks};

    (void)stepped;
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        digest->tallies += digest_mix(tally->insn->address, i) * counts[i];
    digest->progress.instructions += tally->executions;
    digest->progress.work += tally->rounds + tally->lanes;
}

static unsigned choose_probes(void *user, const struct xtrace_insn *insn)
{
    const char *mnemonic = insn->op->mnemonic;

    if (((struct digest *)user)->detail != DETAIL_PROBES)
        return 0;
    if (!strcmp(mnemonic, "nop") || !strcmp(mnemonic, "ret"))
        return PROBE_ENTRY | PROBE_RESULT | PROBE_TIME | PROBE_CLOCK;
    return strcmp(mnemonic, "syscall") ? 0 : PROBE_SYSCALL | PROBE_CLOCK;
}

static void add(struct digest *digest, uint64_t what, uint64_t value)
{
    digest->records += digest_mix(digest_mix(digest->position, what), value);
}

static void add_accesses(struct digest *digest, const struct path *path, unsigned index,
                         const uint64_t *record)
{
    const struct path_instr *instr = &path->instrs[index];
    const struct xtrace_op *op = instr->insn->op;
    unsigned end = index + 1 < path->instr_count ? instr[1].first_access : path->access_count;

    for (unsigned i = instr->first_access; i < end; i++) {
        const struct path_access *access = &path->accesses[i];
        uint64_t address = formula_value(&access->address, record);
        uint64_t size = op->memory[access->operand].size;
        uint64_t times = !instr->work  ? 1
                         : op->repeats ? record[instr->work]
                                       : record[instr->work] >> access->lane & 1;

        for (uint64_t round = 0; round < times; round++) {
            add(digest, digest_mix(access->operand, access->lane), address);
            address += op->repeats && record[instr->work + 1] ? -size : size;
        }
    }
}

static void add_bytes(struct digest *digest, uint64_t what, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        add(digest, digest_mix(what, i), bytes[i]);
}

// What lies in the lanes of an operand that are not active is left open.
static void add_values(struct digest *digest, const struct path *path,
                       const struct path_instr *instr, const uint64_t *record, bool completed)
{
    const struct xtrace_op *op = instr->insn->op;

    for (unsigned i = 0; i < instr->value_count; i++) {
        const struct path_value *value = &path->values[instr->first_value + i];
        uint64_t room, what = digest_mix(value->kind, value->which);
        const uint8_t *bytes = path_value_bytes(value, record, &room);

        if (value->kind != VALUE_REGISTER && op_is_masked(op)) {
            for (uint64_t left = mask_accesses(op, record[instr->mask]); left; left &= left - 1)
                add_bytes(digest, what,
                          bytes + (size_t)__builtin_ctzll(left) * mask_access_size(op),
                          mask_access_size(op));
        } else if (value->kind != VALUE_REGISTER && op_has_lanes(op)
                       ? record[instr->work] >> value->which & 1
                       : completed && !value->string) {
            add_bytes(digest, what, bytes, value->size);
        }
    }
}

static void add_instr(struct digest *digest, const struct path *path, unsigned index,
                      const uint64_t *record)
{
    const struct path_instr *instr = &path->instrs[index];
    bool completed = !path->unfinished || index + 1 < path->instr_count;
    uint64_t work = instr->work ? record[instr->work] : 0;

    add_accesses(digest, path, index, record);
    add_values(digest, path, instr, record, completed);
    if (digest->detail >= DETAIL_PATH) {
        digest->progress.instructions += completed;
        digest->progress.work += instr->insn->op->repeats ? work : __builtin_popcountl(work) + 0U;
    }
    if (!completed)
        return;
    add(digest, instr->insn->address, instr->taken);
    add(digest, 1, instr->target ? record[instr->target] : 0);
    if (instr->mask)
        add(digest, UINT64_MAX, record[instr->mask]);
    if (path->clock) // how many instructions came before
        add(digest, 0, record[path->clock] + digest->recorded + index);
    if (digest->detail == DETAIL_ADDRESSES)
        add(digest, 2, formula_value(&instr->rsp, record));
    for (unsigned word = instr->probed; word && word < path->words; word++) {
        if (word != path->clock && path->sources[word].instr == index &&
            (digest->has_virtual_times || !source_is_time(path->sources[word].kind)))
            add(digest, 3 + word - instr->probed, record[word]);
    }
    digest->position++;
}

static void on_records(void *user, const struct xtrace_thread *thread, const uint64_t *words,
                       size_t count, bool stepped)
{
    struct digest *digest = user;
    const uint64_t *end = words + count;

    (void)thread;
    (void)stepped;
    for (const struct path *path; (path = path_of(&test_inventory.paths, words, end));
         words += path->words) {
        for (unsigned i = 0; i < path->instr_count; i++) {
            if (digest->detail >= DETAIL_PATH || path->instrs[i].probes & ~PROBE_CLOCK)
                add_instr(digest, path, i, words);
        }
        digest->recorded += path->instr_count - path->unfinished;
    }
    assert_ptr_equal(words, end);
}

static void on_notice(void *user, const struct notice *notice)
{
    const struct string_part *part = &notice->string;

    for (size_t i = 0; notice->kind == NOTICE_STRING && i < part->size; i++)
        ((struct digest *)user)->records += digest_mix(part->address + i, part->bytes[i]);
}

struct sink digest_begin(struct digest *digest, enum detail detail)
{
    *digest = (struct digest){.detail = detail, .models = digest->models};
    return (struct sink){.user = digest,
                         .detail = detail,
                         .wants_clock = detail == DETAIL_PROBES,
                         .tally = on_tally,
                         .probes = detail == DETAIL_PROBES ? choose_probes : NULL,
                         .records = on_records,
                         .notice = on_notice};
}
