#include "target/seccomp.h"

#include <linux/audit.h>
#include <string.h>
#include <sys/ptrace.h>

// Takes over the instructions. Returns them, or NULL if the same filter is there already.
static const void *add(struct filters *filters, struct sock_fprog program)
{
    ARRAY_FOR_EACH(known, filters->programs) {
        if (known->len == program.len &&
            !memcmp(known->filter, program.filter, program.len * sizeof *program.filter)) {
            free(program.filter);
            return NULL;
        }
    }
    ARRAY_PUSH(filters->programs, program);
    return program.filter;
}

void filters_copy(struct filters *copy, const struct filters *filters)
{
    *copy = (struct filters){.is_unknown = filters->is_unknown};
    ARRAY_FOR_EACH(program, filters->programs) {
        size_t size = program->len * sizeof *program->filter;

        ARRAY_PUSH(copy->programs,
                   (struct sock_fprog){program->len, xmemdup(program->filter, size)});
    }
}

void filters_finish(struct filters *filters)
{
    ARRAY_FOR_EACH(program, filters->programs)
        free(program->filter);
    ARRAY_FINISH(filters->programs);
}

const void *filters_add(struct filters *filters, const struct memory *memory, uint64_t address)
{
    struct sock_fprog theirs;

    if (!memory_read(memory, address, &theirs, sizeof theirs))
        return NULL;

    // What cannot be read here makes the program's call fail too.
    struct sock_fprog ours = {theirs.len, xcalloc(theirs.len, sizeof *theirs.filter)};
    memory_read(memory, (uintptr_t)theirs.filter, ours.filter, ours.len * sizeof *ours.filter);
    return add(filters, ours);
}

void filters_remove(struct filters *filters, const void *handle)
{
    ARRAY_FOR_EACH(program, filters->programs) {
        if (program->filter == handle) {
            free(program->filter);
            *program = filters->programs.items[--filters->programs.count];
            return;
        }
    }
}

bool filters_fetch(struct filters *filters, pid_t tid)
{
    struct sock_filter instructions[BPF_MAXINSNS];
    long index = 0;

    for (long count; (count = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, index, instructions)) > 0;
         index++)
        add(filters,
            (struct sock_fprog){count, xmemdup(instructions, count * sizeof *instructions)});
    return index > 0;
}

// The registers of classic BPF.
struct bpf_state {
    uint32_t a, x, scratch[BPF_MEMWORDS];
};

static uint32_t calculate(unsigned operation, uint32_t a, uint32_t operand)
{
    switch (operation) {
    case BPF_ADD:
        return a + operand;
    case BPF_SUB:
        return a - operand;
    case BPF_MUL:
        return a * operand;
    case BPF_DIV:
        return a / operand;
    case BPF_AND:
        return a & operand;
    case BPF_OR:
        return a | operand;
    case BPF_XOR:
        return a ^ operand;
    case BPF_LSH:
        return a << operand % 32;
    case BPF_RSH:
        return a >> operand % 32;
    default:
        return -a;
    }
}

// How many instructions a jump skips.
static uint32_t distance(const struct sock_filter *jump, uint32_t a, uint32_t operand)
{
    switch (BPF_OP(jump->code)) {
    case BPF_JA:
        return jump->k;
    case BPF_JEQ:
        return a == operand ? jump->jt : jump->jf;
    case BPF_JGT:
        return a > operand ? jump->jt : jump->jf;
    case BPF_JGE:
        return a >= operand ? jump->jt : jump->jf;
    default:
        return a & operand ? jump->jt : jump->jf;
    }
}

static uint32_t load(const struct sock_filter *insn, const struct bpf_state *state,
                     const struct seccomp_data *call)
{
    uint32_t word = 0;

    switch (BPF_MODE(insn->code)) {
    case BPF_ABS:
        if (insn->k <= sizeof *call - sizeof word)
            memcpy(&word, (const char *)call + insn->k, sizeof word);
        return word;
    case BPF_MEM:
        return state->scratch[insn->k % BPF_MEMWORDS];
    case BPF_LEN:
        return sizeof *call;
    default:
        return insn->k;
    }
}

// The kernel may be yet to refuse the program, so it is not trusted to stay within bounds.
static uint32_t run(const struct sock_fprog *program, const struct seccomp_data *call)
{
    struct bpf_state state = {0};

    for (size_t at = 0; at < program->len; at++) {
        const struct sock_filter *insn = &program->filter[at];
        uint32_t operand = BPF_SRC(insn->code) == BPF_X ? state.x : insn->k;

        switch (BPF_CLASS(insn->code)) {
        case BPF_LD:
            state.a = load(insn, &state, call);
            break;
        case BPF_LDX:
            state.x = load(insn, &state, call);
            break;
        case BPF_ST:
        case BPF_STX:
            state.scratch[insn->k % BPF_MEMWORDS] = insn->code == BPF_ST ? state.a : state.x;
            break;
        case BPF_ALU:
            if (BPF_OP(insn->code) == BPF_DIV && !operand)
                return SECCOMP_RET_KILL_THREAD;
            state.a = calculate(BPF_OP(insn->code), state.a, operand);
            break;
        case BPF_JMP:
            at += distance(insn, state.a, operand);
            break;
        case BPF_RET:
            return BPF_RVAL(insn->code) == BPF_A ? state.a : insn->k;
        default: // BPF_MISC, which copies one register to the other
            state.a = state.x = BPF_MISCOP(insn->code) == BPF_TAX ? state.a : state.x;
        }
    }
    return SECCOMP_RET_KILL_THREAD;
}

// As a signed number, a stricter action is a lower one.
static int32_t leniency(uint32_t result)
{
    return (int32_t)(result & SECCOMP_RET_ACTION_FULL);
}

uint32_t filters_judge(const struct filters *filters, long number, const uint64_t arguments[6],
                       uint64_t next)
{
    struct seccomp_data call = {(int)number, AUDIT_ARCH_X86_64, .instruction_pointer = next};
    uint32_t strictest = filters->is_unknown ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ALLOW;

    memcpy(call.args, arguments, sizeof call.args);
    ARRAY_FOR_EACH(program, filters->programs) {
        uint32_t result = run(program, &call);

        if (leniency(result) <= leniency(strictest))
            strictest = result;
    }
    return strictest;
}

bool filters_read_addresses(const struct filters *filters)
{
    ARRAY_FOR_EACH(program, filters->programs) {
        for (const struct sock_filter *insn = program->filter;
             insn < program->filter + program->len; insn++) {
            if (insn->code == (BPF_LD | BPF_W | BPF_ABS) &&
                insn->k - offsetof(struct seccomp_data, instruction_pointer) < sizeof(uint64_t))
                return true;
        }
    }
    return filters->is_unknown;
}
