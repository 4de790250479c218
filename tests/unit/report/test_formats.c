#include "canned.h"

#include <string.h>

#include "counters/built_in.h"
#include "report/callgrind.h"
#include "report/csv.h"
#include "report/json.h"
#include "report/pin.h"
#include "report/text.h"
#include "util/escape.h"

static const struct canned_run three_reports = {
    .counters = {&regcount_counter, &jumpmix_counter, &memaccess_counter},
};

static void assert_holds(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("no\n%s\nin\n%s", part, text);
}

static const char *as_text(const struct canned_run *run, const struct canned *stream,
                           struct text_style style)
{
    struct report report;
    FILE *out = capture();

    canned_count(&report, run, stream);
    text_report_write(out, &report, &style);
    report_finish(&report);
    return captured(out);
}

static const struct canned widths[] = {
    {"48 89 d8", .executions = 1000000}, // mov rax, rbx
    {"89 d8", .executions = 3000000},    // mov eax, ebx
    {"b0 01", .executions = 1},          // mov al, 1
    {"0f 57 c9", .executions = 500000},  // xorps xmm1, xmm1
    {0},
};

static void text_sums_registers_by_family(void **state)
{
    (void)state;
    assert_string_equal(as_text(&(struct canned_run){.counters = {&regcount_counter}}, widths,
                                (struct text_style){0}),
                        "\n"
                        "xtrace  app\n"
                        "\n"
                        "  4,500,001 instructions\n"
                        "  1 thread, 1 process, exit status 0, step engine\n"
                        "\n"
                        "regcount  register reads and writes\n"
                        "\n"
                        "  reads   4,500,000\n"
                        "  writes  4,500,001\n"
                        "\n"
                        "  register        reads  share     writes  share  loads  stores\n"
                        "  rax family          0         4,000,001  88.9%      0       0\n"
                        "    eax               0         3,000,000  66.7%      0       0\n"
                        "    rax               0         1,000,000  22.2%      0       0\n"
                        "    al                0                 1  <0.1%      0       0\n"
                        "  rbx family  4,000,000  88.9%          0             0       0\n"
                        "    ebx       3,000,000  66.7%          0             0       0\n"
                        "    rbx       1,000,000  22.2%          0             0       0\n"
                        "  xmm1          500,000  11.1%    500,000  11.1%      0       0\n");
}

static void top_hides_rows_but_not_from_their_family(void **state)
{
    const char *text = as_text(&three_reports, widths, (struct text_style){.top = 1});

    (void)state;
    assert_holds(text, "  rax family      0         4,000,001  88.9%      0       0\n"
                       "    eax           0         3,000,000  66.7%      0       0\n"
                       "  and 5 more (--top=0 shows all)\n");
}

static void bars_and_colour_are_for_terminals(void **state)
{
    const char *text = as_text(&three_reports, small_loop, (struct text_style){0});

    (void)state;
    assert_null(strpbrk(text, "\033#\xe2"));
    assert_holds(text, "    branch              3  100.0%      2  66.7%\n");

    text = as_text(&three_reports, small_loop, (struct text_style){.width = 80});
    assert_null(strpbrk(text, "\033\xe2"));
    assert_holds(text, "66.7%  ################\n");

    text = as_text(&three_reports, small_loop, (struct text_style){.width = 50});
    assert_holds(text, "    branch              3  100.0%      2  66.7%\n");

    text = as_text(&three_reports, small_loop, (struct text_style){0, 80, true, true});
    assert_holds(text, "\033[36m████████████████\033[0m\n");
}

static void a_breakdown_fits_its_terminal(void **state)
{
    struct canned_run run = three_reports;

    (void)state;
    run.by[BY_MODULE] = true;
    assert_holds(
        as_text(&run, small_loop, (struct text_style){0}),
        "  instructions   share  reg reads  reg writes  branches  mem reads  mem writes  module\n"
        "            13  100.0%         18          16         3          3           3  "
        "/bin/app\n");
    assert_holds(as_text(&run, small_loop, (struct text_style){.width = 80}),
                 "            13  100.0%          3           3  /bin/app\n"
                 "  no room for reg reads, reg writes, branches\n");
}

static void the_count_alone_is_one_line(void **state)
{
    (void)state;
    assert_string_equal(as_text(&(struct canned_run){0}, widths, (struct text_style){0}),
                        "4,500,001 instructions\n");
    assert_string_equal(DIGIT_GROUPS(UINT64_MAX), "18,446,744,073,709,551,615");
}

static void json_is_valid_whatever_the_command_holds(void **state)
{
    struct canned_run run = three_reports;
    struct report report;
    FILE *out = capture();
    const char *word, *name;
    int instructions, taken, reads, in_thread;

    (void)state;
    run.by[BY_THREAD] = run.by[BY_MODULE] = true;
    canned_count(&report, &run, small_loop);
    report.command.items[0] = "\"é\n\xff";
    json_report_write(out, &report);

    json_t *document = json_loads(captured(out), JSON_REJECT_DUPLICATES, NULL);
    assert_int_equal(json_unpack(document, "{s[s] si s{s{si}} s{s{s{si}}} s{s[{ss s{si}}]}}",
                                 "command", &word, "instructions", &instructions, "jumpmix",
                                 "conditional", "taken", &taken, "memaccess", "by_size", "8",
                                 "reads", &reads, "by", "thread", "name", &name, "regcount",
                                 "reads", &in_thread),
                     0);
    assert_string_equal(word, "\"é\n\\xff");
    assert_int_equal(instructions, 13);
    assert_int_equal(taken, 2);
    assert_int_equal(reads, 3);
    assert_string_equal(name, "0");
    assert_int_equal(in_thread, 18);
    json_decref(document);
    report_finish(&report);
}

static void csv_has_a_line_for_each_value(void **state)
{
    struct report report;
    FILE *out = capture();

    (void)state;
    canned_count(&report,
                 &(struct canned_run){.counters = {&jumpmix_counter}, .by[BY_MODULE] = true},
                 small_loop);
    report.command.items[0] = "=say(\"a,b\")\n";
    csv_report_write(out, &report);

    const char *text = captured(out);
    assert_holds(text, "by,name,module,metric,value\n,,,command,\"'=say(\"\"a,b\"\")\\x0a\"\n");
    assert_holds(text, "\n,,,instructions,13\n,,,jumpmix.total.seen,3\n,,,jumpmix.total.taken,2\n");
    assert_holds(text, "\nmodule,app,/bin/app,jumpmix.conditional.taken,2\n");
    report_finish(&report);
}

static const char *as_pin_file(const struct xtrace_counter *counter)
{
    struct report report;
    FILE *out = capture();

    canned_count(&report, &three_reports, small_loop);
    pin_file_write(out, &report.total, counter);
    report_finish(&report);
    return captured(out);
}

static void pin_files_have_pins_layout(void **state)
{
    (void)state;
    assert_string_equal(as_pin_file(NULL), "Count 13\n");
    assert_string_equal(as_pin_file(&regcount_counter),
                        "Read Register Count (Analysis):18\n"
                        "Write Register Count (Analysis):16\n"
                        "Read Register Count (Instrumentation):6\n"
                        "Write Register Count (Instrumentation):6\n");
    assert_string_equal(as_pin_file(&jumpmix_counter),
                        "# JUMPMIX\n#\n# $dynamic-counts\n#\n"
                        "4000 *total                3                2\n"
                        "4010 call                           0                0\n"
                        "4011 indirect-call                  0                0\n"
                        "4012 branch                         3                2\n"
                        "4013 indirect-branch                0                0\n"
                        "4014 syscall                        0                0\n"
                        "4015 return                         0                0\n"
                        "#\n# eof\n");
    assert_holds(as_pin_file(&memaccess_counter), "4000 *total                6\n"
                                                  "4010 reads                          3\n"
                                                  "4011 writes                         3\n"
                                                  "4012 bytes-read                    24\n");
}

static void callgrind_has_costs_and_jumps_by_instruction(void **state)
{
    struct report report;
    FILE *out = capture();

    (void)state;
    canned_count(&report,
                 &(struct canned_run){.counters = {&memaccess_counter}, .options.sites = true},
                 small_loop);
    callgrind_report_write(out, &report);

    const char *text = captured(out);
    assert_holds(text, "events: Ir Dr Dw\nsummary: 13 3 3\n\nob=(1) /bin/app\nfl=(1) ???\nfn=(1) ");
    assert_holds(text, "\n0x1000 0 1 0 0\n"
                       "0x1005 0 3 0 3\n"
                       "0x1006 0 3 3 0\n"
                       "0x100a 0 3 0 0\n"
                       "0x100c 0 3 0 0\n"
                       "jcnd=2/3 0x1005 0\n"
                       "0x100c 0\n"
                       "\ntotals: 13 3 3\n");
    report_finish(&report);
}

static void escaping_keeps_characters_and_spells_out_the_rest(void **state)
{
    static const char *const cases[][2] = {
        {"é€😀", "é€😀"},
        {"\033[2J\x7f", "\\x1b[2J\\x7f"},
        {"\xc2\x9b", "\\xc2\\x9b"},                   // the C1 control that begins a sequence
        {"\xc0\xaf", "\\xc0\\xaf"},                   // overlong
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"},          // a surrogate
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"}, // past U+10FFFF
        {"\xe2\x82", "\\xe2\\x82"},                   // cut short
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *escaped = escape_controls(cases[i][0]);

        assert_string_equal(escaped, cases[i][1]);
        free(escaped);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_sums_registers_by_family),
        cmocka_unit_test(top_hides_rows_but_not_from_their_family),
        cmocka_unit_test(bars_and_colour_are_for_terminals),
        cmocka_unit_test(a_breakdown_fits_its_terminal),
        cmocka_unit_test(the_count_alone_is_one_line),
        cmocka_unit_test(json_is_valid_whatever_the_command_holds),
        cmocka_unit_test(csv_has_a_line_for_each_value),
        cmocka_unit_test(pin_files_have_pins_layout),
        cmocka_unit_test(callgrind_has_costs_and_jumps_by_instruction),
        cmocka_unit_test(escaping_keeps_characters_and_spells_out_the_rest),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
