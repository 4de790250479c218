#include <string.h>

#include "decode/op.h"
#include "decode/patterns.h"
#include "decode/registers.h"
#include "verify/checks.h"

enum {
    X87_BYTES = 10,
    X87_TOP = 7 << 11,
    X87_CONDITION_CODES = 0x4700,
    MXCSR_EXCEPTIONS = 0x3f, // arithmetic raises these, and Pin does not list that
    // Trap and resume, and the bit that is always 1 but that Linux 6.1 shows as 0 after an exec.
    UNCHECKED_FLAGS = 1 << 8 | 1 << 16 | 1 << 1,
};

// Pin's lists, which the records follow, leave out the state that these set as a whole.
static const char sets_vectors[] = "vzeroupper vzeroall fxrstor* xrstor*";
static const char sets_x87[] = "fninit fldenv fnstenv fnsave frstor fxrstor* xrstor*";
// They write no register, but the manuals leave the condition codes undefined after them.
static const char x87_idlers[] = "fnop fwait";
static const char sets_base[] = "wrfsbase wrgsbase";

struct audit {
    const struct xtrace_op *op;
    const struct machine *before, *after;
    struct findings *findings;
};

static void judge(const struct audit *audit, xtrace_reg reg, bool listed, const void *before,
                  const void *after, size_t size)
{
    if (!findings_passes(audit->findings, CHECK_REGISTER, listed))
        findings_fail(audit->findings, CHECK_REGISTER, NULL,
                      "the record lists no such write of %s, but the CPU changed it from %s to %s",
                      xtrace_register(reg)->name, VALUE_TEXT(before, size),
                      VALUE_TEXT(after, size));
}

static void judge_number(const struct audit *audit, xtrace_reg reg, uint64_t before, uint64_t after)
{
    if (before != after)
        judge(audit, reg, op_writes(audit->op, reg), &before, &after, sizeof before);
}

// Whether a listed write accounts for a byte's new value. One of 32 bits or more may clear what
// lies above it.
static bool accounts_for(const struct audit *audit, xtrace_reg family, const uint8_t *byte)
{
    for (unsigned i = 0; i < audit->op->write_count; i++) {
        const struct xtrace_register *written = xtrace_register(audit->op->writes[i]);
        const uint8_t *first = machine_register(audit->after, audit->op->writes[i]);

        if (written->family == family && byte >= first &&
            (byte < first + written->size || (written->size >= 4 && !*byte)))
            return true;
    }
    return false;
}

static void check_families(const struct audit *audit, xtrace_reg first, unsigned count)
{
    size_t size = xtrace_register(first)->size;

    for (unsigned family = first; family < first + count; family++) {
        const uint8_t *before = machine_register(audit->before, family);
        const uint8_t *after = machine_register(audit->after, family);
        bool listed = true;

        if (memcmp(before, after, size) == 0)
            continue;
        for (size_t i = 0; i < size; i++)
            listed &= before[i] == after[i] || accounts_for(audit, family, after + i);
        if (listed || first != REGISTER_ZMM0 || !patterns_match(sets_vectors, audit->op->mnemonic))
            judge(audit, family, listed, before, after, size);
    }
}

static void check_segments(const struct audit *audit)
{
    const struct cpu_state *before = &audit->before->cpu, *after = &audit->after->cpu;

    if (op_is_far(audit->op))
        return;
    for (unsigned i = 0; i < SEGMENT_COUNT; i++)
        judge_number(audit, REGISTER_ES + i, audit->before->selectors[i],
                     audit->after->selectors[i]);
    if ((before->fs_base != after->fs_base || before->gs_base != after->gs_base) &&
        !patterns_match(sets_base, audit->op->mnemonic)) {
        judge_number(audit, REGISTER_FS, before->fs_base, after->fs_base);
        judge_number(audit, REGISTER_GS, before->gs_base, after->gs_base);
    }
}

// A record names a register by its place after a push, and by its place before a pop.
static void check_x87_stack(const struct audit *audit)
{
    unsigned top = machine_x87_top(audit->before);

    if ((top + 7) % 8 == machine_x87_top(audit->after))
        top = machine_x87_top(audit->after);
    for (unsigned physical = 0; physical < 8; physical++) {
        const uint8_t *before = machine_x87_register(audit->before, physical);
        const uint8_t *after = machine_x87_register(audit->after, physical);
        xtrace_reg place = REGISTER_ST0 + (physical - top) % 8;

        if (memcmp(before, after, X87_BYTES) != 0)
            judge(audit, place,
                  op_writes(audit->op, place) || op_writes(audit->op, REGISTER_MM0 + physical),
                  before, after, X87_BYTES);
    }
}

// The tag word is left out: it follows from the stack, and no record lists it.
static void check_x87(const struct audit *audit)
{
    const struct user_fpregs_struct *before = &audit->before->x87, *after = &audit->after->x87;

    if (memcmp(before, after, offsetof(struct user_fpregs_struct, xmm_space)) == 0 ||
        patterns_match(sets_x87, audit->op->mnemonic))
        return;

    // MMX instructions reset the top of the stack.
    bool resets_top = op_uses_kind(audit->op, XTRACE_REGISTER_X87)
                          ? strcmp(audit->op->extension, "x87") != 0
                          : patterns_match("emms femms", audit->op->mnemonic);
    unsigned undefined = patterns_match(x87_idlers, audit->op->mnemonic) ? X87_CONDITION_CODES : 0;

    check_x87_stack(audit);
    judge_number(audit, REGISTER_X87CONTROL, before->cwd, after->cwd);
    if (!resets_top || after->swd != (before->swd & ~X87_TOP))
        judge_number(audit, REGISTER_X87STATUS, before->swd & ~undefined, after->swd & ~undefined);
    if (after->mxcsr != (before->mxcsr | (after->mxcsr & MXCSR_EXCEPTIONS)))
        judge_number(audit, REGISTER_MXCSR, before->mxcsr, after->mxcsr);
}

void check_registers(const struct execution *execution, struct findings *findings)
{
    struct audit audit = {execution->op, &execution->machine[BEFORE], &execution->machine[AFTER],
                          findings};
    const struct cpu_state *before = &audit.before->cpu, *after = &audit.after->cpu;

    check_families(&audit, REGISTER_RAX, COUNT_OF(before->general));
    check_families(&audit, REGISTER_ZMM0, COUNT_OF(before->vectors->zmm));
    check_families(&audit, REGISTER_K0, COUNT_OF(before->vectors->k));
    judge_number(&audit, REGISTER_RFLAGS, before->rflags & ~UNCHECKED_FLAGS,
                 after->rflags & ~UNCHECKED_FLAGS);
    if (after->rip != before->rip && after->rip != before->rip + audit.op->length)
        judge_number(&audit, REGISTER_RIP, before->rip, after->rip);
    check_segments(&audit);
    check_x87(&audit);
}
