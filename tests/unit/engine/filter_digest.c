#include "filter_digest.h"

#include <string.h>

#include "../unit.h"
#include "decode/masks.h"
#include "path/route.h"

typedef void instr_taker(struct digest *digest, const struct path *path,
                         const struct path_instr *instr, const uint64_t *record);

static void for_each_instr(struct digest *digest, const uint64_t *words, size_t count,
                           instr_taker *take)
{
    const uint64_t *end = words + count;

    for (const struct path *path; (path = path_of(&test_inventory.paths, words, end));
         words += path->words) {
        for (unsigned i = 0; i < path->instr_count; i++)
            take(digest, path, &path->instrs[i], words);
    }
    assert_ptr_equal(words, end);
}

static void add_lines(struct digest *digest, uint64_t address, uint64_t size)
{
    for (uint64_t line = address / 64; line <= (address + size - 1) / 64; line++) {
        digest->records += digest->has_line[(uint8_t)line] ? 0 : digest_mix(line, 0);
        digest->has_line[(uint8_t)line] = true;
    }
}

static void take_lines(struct digest *digest, const struct path *path,
                       const struct path_instr *instr, const uint64_t *record)
{
    const struct xtrace_op *op = instr->insn->op;

    for (const struct path_access *access = path->accesses + instr->first_access;
         access < path->accesses + path->access_count && access->instr == instr - path->instrs;
         access++) {
        uint64_t address = formula_value(&access->address, record);
        uint64_t size = instr->mask ? mask_access_size(op) : op->memory[access->operand].size;
        uint64_t parts = instr->mask   ? mask_accesses(op, record[instr->mask])
                         : op->repeats ? low_lanes(record[instr->work])
                                       : !instr->work || record[instr->work] >> access->lane & 1;

        for (; parts && !op->memory[access->operand].prefetch; parts >>= 1) {
            if (parts & 1)
                add_lines(digest, address, size);
            address += op->repeats && record[instr->work + 1] ? -size : size;
        }
    }
}

static void on_line_records(void *user, const struct xtrace_thread *thread, const uint64_t *words,
                            size_t count, bool stepped)
{
    (void)thread, (void)stepped;
    for_each_instr(user, words, count, take_lines);
}

static void on_spans(void *user, const struct xtrace_thread *thread, const line_span *spans,
                     size_t count)
{
    (void)thread;
    for (size_t i = 0; i < count; i++)
        add_lines(user, span_address(spans[i]), span_size(spans[i]));
}

static unsigned probe_other_accesses(void *user, const struct xtrace_insn *insn)
{
    (void)user;
    return accesses_are_spans(insn->op) ? 0 : PROBE_RESULT;
}

void digest_take_spans(struct sink *sink)
{
    sink->wants_clock = false;
    sink->probes = probe_other_accesses;
    sink->records = on_line_records;
    sink->spans = on_spans;
}

static uint64_t hash_call(const struct xtrace_insn *entry, uint64_t argument, uint64_t caller)
{
    return digest_mix(digest_mix(entry->address, argument), caller);
}

static void take_calls(struct digest *digest, const struct path *path,
                       const struct path_instr *instr, const uint64_t *record)
{
    const uint64_t *values = record + instr->probed;
    uint64_t rsp = formula_value(&instr->rsp, record);
    struct digested_call *next = digest->open + digest->open_count;

    (void)path;
    if (instr->probes & PROBE_ENTRY) {
        assert_true(digest->open_count++ < COUNT_OF(digest->open));
        *next =
            (struct digested_call){rsp, hash_call(instr->insn, values[0], values[2]), values[2]};
        digest->records += next->hash;
    } else if (instr->probes & PROBE_RESULT && digest->open_count && next[-1].rsp == rsp) {
        digest->open_count--;
        if (record[instr->target] == next[-1].caller)
            digest->records += digest_mix(next[-1].hash, (uint32_t)values[0]);
    } else if (instr->probes & PROBE_SYSCALL && digest->open_count) {
        digest->records += digest_mix(values[0], next[-1].hash);
    }
}

static void on_call_records(void *user, const struct xtrace_thread *thread, const uint64_t *words,
                            size_t count, bool stepped)
{
    (void)thread, (void)stepped;
    for_each_instr(user, words, count, take_calls);
}

static void on_call_sum(void *user, const struct xtrace_thread *thread, const struct call_sum *sum)
{
    uint64_t hash = hash_call(sum->entry, sum->argument, sum->caller);

    (void)thread;
    ((struct digest *)user)->records += sum->count * (hash + digest_mix(hash, 0));
}

static uint64_t open_call(void *user, const struct xtrace_thread *thread)
{
    const struct digest *digest = user;

    (void)thread;
    return digest->open_count > 1 ? SEVERAL_CALLS : digest->open_count ? digest->open->rsp : 0;
}

static unsigned probe_calls(void *user, const struct xtrace_insn *insn)
{
    const char *mnemonic = insn->op->mnemonic;

    (void)user;
    return (strcmp(mnemonic, "nop") ? 0 : PROBE_ENTRY) |
           (strcmp(mnemonic, "ret") ? 0 : PROBE_RESULT) |
           (strcmp(mnemonic, "syscall") ? 0 : PROBE_SYSCALL);
}

void digest_take_call_sums(struct sink *sink)
{
    sink->wants_clock = false;
    sink->probes = probe_calls;
    sink->records = on_call_records;
    sink->call_sum = on_call_sum;
    sink->open_call = open_call;
}

static struct route_table routes;

static void take_route(struct digest *digest, const struct route *route)
{
    for (unsigned i = 0; i < route->run_count; i++) {
        if (i || !block_goes_on(digest->block_end, route->first->address))
            digest->records = digest_mix(digest->records, route->runs[i].block);
        digest->records += route->runs[i].length;
    }
    digest->block_end = route->end;
}

static void on_bare_records(void *user, const struct xtrace_thread *thread, const uint64_t *words,
                            size_t count, bool stepped)
{
    (void)thread, (void)stepped;
    for (const uint64_t *end = words + count; words < end;) {
        const struct path *path = path_of(&test_inventory.paths, words, end);

        if (!path || path->instr_count > path->unfinished)
            take_route(user, route_of(&routes, path ? route_of_path(&routes, path) : *words));
        words += path ? path->words : 1;
    }
}

void digest_take_bare_records(struct sink *sink)
{
    sink->wants_clock = false;
    sink->probes = NULL;
    sink->records = on_bare_records;
    sink->routes = &routes;
}
