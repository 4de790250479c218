#include "canned.h"

#include "counters/built_in.h"

struct expected {
    const char *path;
    uint64_t value;
};

static void check(const struct canned_run *run, const struct canned *stream,
                  const struct expected *expected)
{
    struct report report;

    canned_count(&report, run, stream);
    for (; expected->path; expected++) {
        uint64_t value = value_at(&report.total, expected->path);

        if (value != expected->value)
            fail_msg("%s is %lu, not %lu", expected->path, value, expected->value);
    }
    report_finish(&report);
}

static void registers_of_a_loop(void **state)
{
    (void)state;
    // Reads: push rax, rsp; mov rsp; dec ecx; jnz rip, rflags. Writes: ecx; rsp; rbx; ecx, rflags;
    // rip.
    check(&(struct canned_run){.counters = {&regcount_counter}}, small_loop,
          (struct expected[]){
              {"instructions", 13},
              {"regcount.reads", 3 * 6},
              {"regcount.writes", 1 + 3 * 5},
              {"regcount.static_reads", 6},
              {"regcount.static_writes", 6},
              {"regcount.registers.ecx.writes", 4},
              {"regcount.registers.rsp.reads", 6},
              {"regcount.registers.rax.stores", 3},
              {"regcount.registers.rbx.loads", 3},
              {"regcount.registers.rsp.stores", 0},
              {0},
          });
}

static void loads_and_stores_leave_out_addresses_rip_and_flags(void **state)
{
    static const struct canned stream[] = {
        {"48 01 1c 08", .executions = 1}, // add [rax+rcx], rbx
        {"5a", .executions = 10},         // pop rdx
        {"c3", .executions = 100},        // ret
        {"e8 00 00 00 00", .executions = 1000},
        {"48 8d 34 08", .executions = 7}, // lea rsi, [rax+rcx]
        {0},
    };

    (void)state;
    check(&(struct canned_run){.counters = {&regcount_counter}}, stream,
          (struct expected[]){
              {"regcount.registers.rbx.stores", 1},
              {"regcount.registers.rax.stores", 0},
              {"regcount.registers.rcx.stores", 0},
              {"regcount.registers.rflags.loads", 0},
              {"regcount.registers.rdx.loads", 10},
              {"regcount.registers.rsp.loads", 0},
              {"regcount.registers.rip.loads", 0},
              {"regcount.registers.rip.stores", 0},
              {"regcount.registers.rsi.loads", 0},
              {0},
          });
}

static void an_instruction_is_instrumented_once(void **state)
{
    static const struct canned stream[] = {
        {"48 89 d8", .executions = 2}, // mov rax, rbx
        {"48 89 d8", .executions = 5, .thread = 1},
        {0},
    };

    (void)state;
    check(&(struct canned_run){.counters = {&regcount_counter}, .by[BY_THREAD] = true}, stream,
          (struct expected[]){{"regcount.reads", 7}, {"regcount.static_reads", 1}, {0}});
}

static void branches_by_class(void **state)
{
    static const struct canned stream[] = {
        {"e8 00 00 00 00", .executions = 1, .taken = 1},
        {"ff d0", .executions = 2, .taken = 2},   // call rax
        {"eb 00", .executions = 4, .taken = 4},   // jmp
        {"74 00", .executions = 8, .taken = 3},   // jz
        {"ff e0", .executions = 16, .taken = 16}, // jmp rax
        {"0f 05", .executions = 32},
        {"c3", .executions = 64, .taken = 64},
        {"90", .executions = 128},
        {0},
    };

    (void)state;
    check(&(struct canned_run){.counters = {&jumpmix_counter}}, stream,
          (struct expected[]){
              {"jumpmix.total.seen", 127},
              {"jumpmix.total.taken", 1 + 2 + 4 + 3 + 16 + 64},
              {"jumpmix.call.seen", 1},
              {"jumpmix.indirect_call.seen", 2},
              {"jumpmix.branch.seen", 12},
              {"jumpmix.branch.taken", 7},
              {"jumpmix.conditional.seen", 8},
              {"jumpmix.conditional.taken", 3},
              {"jumpmix.indirect_branch.seen", 16},
              {"jumpmix.syscall.seen", 32},
              {"jumpmix.syscall.taken", 0},
              {"jumpmix.return.taken", 64},
              {0},
          });
}

static void accesses_of_every_kind(void **state)
{
    static const struct canned stream[] = {
        {"ff 00", .executions = 1},                         // inc dword [rax]
        {"66 a7", .executions = 10},                        // cmpsw
        {"0f 18 08", .executions = 100},                    // prefetcht0 [rax]
        {"c4 e2 e9 91 0c d8", .executions = 3, .lanes = 5}, // vpgatherqq xmm1, [rax+xmm3*8], xmm2
        {"0f 1f 00", .executions = 1000},                   // nop [rax]
        {0},
    };

    (void)state;
    check(&(struct canned_run){.counters = {&memaccess_counter}}, stream,
          (struct expected[]){
              {"memaccess.reads", 1 + 20 + 5},
              {"memaccess.writes", 1},
              {"memaccess.bytes_read", 4 + 20 * 2 + 5 * 8},
              {"memaccess.bytes_written", 4},
              {"memaccess.prefetches", 100},
              {"memaccess.read2", 10},
              {"memaccess.read_write", 1},
              {"memaccess.by_size.2.reads", 20},
              {"memaccess.by_size.4.writes", 1},
              {"memaccess.by_size.8.reads", 5},
              {0},
          });
}

static void rep_counts_once_or_each_round(void **state)
{
    // rep movsq: 7 rounds and none; then 3 rounds of one that was interrupted.
    static const struct canned stream[] = {
        {"f3 48 a5", .executions = 2, .rounds = 7, .idle = 1},
        {"f3 48 a5", .rounds = 3},
        {0},
    };

    (void)state;
    for (int each = 0; each <= 1; each++) {
        struct canned_run run = {.counters = {&regcount_counter, &memaccess_counter},
                                 .options.rep_each = each};

        check(&run, stream,
              (struct expected[]){
                  {"instructions", each ? 11 : 2},
                  {"regcount.registers.rsi.reads", each ? 11 : 2},
                  {"memaccess.read_write", each ? 10 : 1},
                  {"memaccess.rep_rounds", 10},
                  {"memaccess.reads", 10},
                  {"memaccess.bytes_written", 80},
                  {0},
              });
    }
}

static const struct canned arithmetic[] = {
    {"f2 0f 58 00", .executions = 1},      // addsd xmm0, [rax]
    {"0f 58 c1", .executions = 10},        // addps xmm0, xmm1
    {"0f 58 c2", .executions = 10},        // addps xmm0, xmm2
    {"c4 e2 f5 b8 c2", .executions = 100}, // vfmadd231pd ymm0, ymm1, ymm2
    {"0f 28 c1", .executions = 1000},      // movaps xmm0, xmm1
    {0},
};

static void opcodes_by_mnemonic_and_extension(void **state)
{
    (void)state;
    check(&(struct canned_run){.counters = {&opcodes_counter}}, arithmetic,
          (struct expected[]){
              {"opcodes.mnemonics.addps.instructions", 20},
              {"opcodes.mnemonics.vfmadd231pd.instructions", 100},
              {"opcodes.extensions.sse.instructions", 1020},
              {"opcodes.extensions.sse2.instructions", 1},
              {"opcodes.extensions.fma.instructions", 100},
              {0},
          });
}

static void flops_by_precision_and_width(void **state)
{
    (void)state;
    check(&(struct canned_run){.counters = {&flops_counter}}, arithmetic,
          (struct expected[]){
              {"flops.total", 1 + 20 * 4 + 100 * 8},
              {"flops.instructions", 121},
              {"flops.by_precision.single.flops", 80},
              {"flops.by_precision.double.flops", 801},
              {"flops.by_width.scalar.flops", 1},
              {"flops.by_width.128.flops", 80},
              {"flops.by_width.256.instructions", 100},
              {0},
          });
}

static void flops_per_byte_need_the_bytes(void **state)
{
    struct report report;
    double ratio = 0;

    (void)state;
    canned_count(&report, &(struct canned_run){.counters = {&flops_counter}}, arithmetic);
    assert_false(counts_ratio(&report.total, flops_counter.ratios, &ratio));
    report_finish(&report);

    canned_count(&report, &(struct canned_run){.counters = {&flops_counter, &memaccess_counter}},
                 arithmetic);
    assert_true(counts_ratio(&report.total, flops_counter.ratios, &ratio));
    assert_true(ratio == 881.0 / 8);
    report_finish(&report);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(registers_of_a_loop),
        cmocka_unit_test(loads_and_stores_leave_out_addresses_rip_and_flags),
        cmocka_unit_test(an_instruction_is_instrumented_once),
        cmocka_unit_test(branches_by_class),
        cmocka_unit_test(accesses_of_every_kind),
        cmocka_unit_test(rep_counts_once_or_each_round),
        cmocka_unit_test(opcodes_by_mnemonic_and_extension),
        cmocka_unit_test(flops_by_precision_and_width),
        cmocka_unit_test(flops_per_byte_need_the_bytes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
