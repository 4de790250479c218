#include "valgrind/setting_table.h"

#include <fnmatch.h>
#include <string.h>

#define BOTH (CALLGRIND | CACHEGRIND)
#define FIELD(name) offsetof(struct settings, name)

// clang-format off
static const struct setting_spec specs[] = {
    {"trace-children", BOTH, SETTING_BOOL, FIELD(trace_children), "follow exec [no]"},
    {"trace-children-skip", BOTH, SETTING_TEXT, FIELD(skipped_programs), "but not of these programs"},
    {"trace-children-skip-by-arg", BOTH, SETTING_TEXT, FIELD(skipped_arguments), "nor with these arguments"},
    {"child-silent-after-fork", BOTH, SETTING_BOOL, FIELD(child_silent), "no log between fork and exec [no]"},
    {"log-file", BOTH, SETTING_TEXT, FIELD(log_file), "where the log goes; %p is the pid"},
    {"log-fd", BOTH, SETTING_NUMBER, FIELD(log_fd), "or its descriptor [2]"},
    {"time-stamp", BOTH, SETTING_BOOL, FIELD(time_stamp), "times in the log [no]"},
    {"cache-sim", BOTH, SETTING_BOOL, FIELD(models.caches), "simulate the caches [no]"},
    {"branch-sim", BOTH, SETTING_BOOL, FIELD(models.branches), "simulate branch prediction [no]"},
    {"I1", BOTH, SETTING_CACHE, FIELD(models.shapes[LEVEL_I1]), "[32768,8,64]"},
    {"D1", BOTH, SETTING_CACHE, FIELD(models.shapes[LEVEL_D1]), "[32768,8,64]"},
    {"LL", BOTH, SETTING_CACHE, FIELD(models.shapes[LEVEL_LL]), "[8388608,16,64]"},
    {"L2", BOTH, SETTING_CACHE, FIELD(models.shapes[LEVEL_LL]), NULL},
    {"xtrace-engine", BOTH, SETTING_ENGINE, FIELD(engine), "as --engine of xtrace"},
    {"xtrace-isa", BOTH, SETTING_ISA, FIELD(isa), "as --isa of xtrace: a fixed CPU"},

    {"cachegrind-out-file", CACHEGRIND, SETTING_TEXT, FIELD(out_file), "[cachegrind.out.%p]"},
    {"instr-at-start", CACHEGRIND, SETTING_BOOL, FIELD(instr_atstart), "count before a start request [yes]"},

    {"callgrind-out-file", CALLGRIND, SETTING_TEXT, FIELD(out_file), "[callgrind.out.%p]"},
    {"simulate-cache", CALLGRIND, SETTING_BOOL, FIELD(models.caches), NULL},
    {"instr-atstart", CALLGRIND, SETTING_BOOL, FIELD(instr_atstart), "count before a start request [yes]"},
    {"collect-atstart", CALLGRIND, SETTING_BOOL, FIELD(collect_atstart), "count before a toggle [yes]"},
    {"toggle-collect", CALLGRIND, SETTING_LIST, FIELD(toggle_collect), "toggle on entering and leaving it"},
    {"collect-jumps", CALLGRIND, SETTING_BOOL, FIELD(collect_jumps), "count jumps [no]"},
    {"collect-bus", CALLGRIND, SETTING_BOOL, FIELD(collect_bus), "count atomic instructions [no]"},
    {"dump-before", CALLGRIND, SETTING_LIST, FIELD(dump_before), "dump on entering it"},
    {"dump-after", CALLGRIND, SETTING_LIST, FIELD(dump_after), "dump on leaving it"},
    {"zero-before", CALLGRIND, SETTING_LIST, FIELD(zero_before), "zero the costs on entering it"},
    {"dump-every-bb", CALLGRIND, SETTING_NUMBER, FIELD(dump_every_bb), "dump after that many blocks [0: never]"},
    {"dump-line", CALLGRIND, SETTING_BOOL, FIELD(dump_line), "costs by line [yes]"},
    {"dump-instr", CALLGRIND, SETTING_BOOL, FIELD(dump_instr), "costs by instruction [no]"},
    {"compress-strings", CALLGRIND, SETTING_BOOL, FIELD(compress_strings), "number the names [yes]"},
    {"compress-pos", CALLGRIND, SETTING_BOOL, FIELD(compress_pos), "relative positions [yes]"},
    {"combine-dumps", CALLGRIND, SETTING_BOOL, FIELD(combine_dumps), "all dumps in one file [no]"},
    {"separate-threads", CALLGRIND, SETTING_BOOL, FIELD(separate_threads), "a file for each thread [no]"},
    {"separate-recs", CALLGRIND, SETTING_NUMBER, FIELD(separate_recs), "levels of recursion to tell apart [2]"},
    {"skip-direct-rec", CALLGRIND, SETTING_BOOL, FIELD(skip_direct_rec), "direct recursion is no level [no]"},
    {"skip-plt", CALLGRIND, SETTING_BOOL, FIELD(skip_plt), "PLT stubs count for their callers [yes]"},
    {"fn-skip", CALLGRIND, SETTING_LIST, FIELD(fn_skip), "it counts for its callers"},
};
// clang-format on

static const char *const without_effect[] = {
    "allow-mismatched-debuginfo",
    "aspace-minaddr",
    "avg-transtab-entry-size",
    "default-suppressions",
    "dsymutil",
    "enable-debuginfod",
    "error-exitcode",
    "error-limit",
    "error-markers",
    "exit-on-first-error",
    "fair-sched",
    "fullpath-after",
    "gen-suppressions",
    "input-fd",
    "keep-debuginfo",
    "kernel-variant",
    "max-guard-pages",
    "max-stackframe",
    "max-threads",
    "merge-recursive-frames",
    "num-callers",
    "num-transtab-sectors",
    "px-default",
    "px-file-backed",
    "read-inline-info",
    "read-var-info",
    "resync-filter",
    "run-cxx-freeres",
    "run-libc-freeres",
    "scheduling-quantum",
    "show-below-main",
    "show-emwarns",
    "show-error-list",
    "sigill-diagnostics",
    "sim-hints",
    "smc-check",
    "soname-synonyms",
    "suppressions",
    "unw-stack-scan-*",
    "valgrind-stacksize",
    "vex-*",
    "vgdb",
    "vgdb-poll",
    "vgdb-prefix",
    "vgdb-shadow-registers",
};

static const struct {
    const char *name, *harmless;
} refused[] = {
    {"cacheuse", "no"},
    {"collect-systime", "no"},
    {"compress-mangled", "no"},
    {"debuginfo-server", ""},
    {"demangle", "yes"},
    {"dump-bb", "no"},
    {"dump-bbs", "no"},
    {"extra-debuginfo-path", ""},
    {"log-socket", ""},
    {"main-stacksize", ""},
    {"modify-fds", "no"},
    {"require-text-symbol", ""},
    {"separate-callers", "0"},
    {"separate-callers?*", ""},
    {"separate-recs?*", ""},
    {"simulate-hwpref", "no"},
    {"simulate-wb", "no"},
    {"stats", "no"},
    {"track-fds", "no"},
    {"vgdb-error", ""},
    {"vgdb-stop-at", "none"},
    {"xml", "no"},
    {"xml-*", ""},
    {"xtree-memory", "none"},
};

const struct setting_spec *setting_find(const char *name, enum tool tool)
{
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        if (specs[i].tools & tool && strcmp(specs[i].name, name) == 0)
            return &specs[i];
    }
    return NULL;
}

bool setting_has_no_effect(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(without_effect); i++) {
        if (fnmatch(without_effect[i], name, 0) == 0)
            return true;
    }
    return false;
}

const char *setting_harmless_value(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        if (fnmatch(refused[i].name, name, 0) == 0)
            return refused[i].harmless;
    }
    return NULL;
}

static void write_options(FILE *out, const char *heading, unsigned tools)
{
    static const char *const values[] = {
        [SETTING_BOOL] = "no|yes",
        [SETTING_NUMBER] = "N",
        [SETTING_TEXT] = "NAME",
        [SETTING_LIST] = "FUNCTION",
        [SETTING_CACHE] = "SIZE,WAYS,LINE",
        [SETTING_ENGINE] = "step|cache",
        [SETTING_ISA] = "LEVEL",
    };
    enum { HELP_COLUMN = 38 };

    fprintf(out, "\n%s:\n", heading);
    for (const struct setting_spec *spec = specs; spec < specs + COUNT_OF(specs); spec++) {
        if (spec->tools != tools || !spec->help)
            continue;

        int used = fprintf(out, "  --%s=%s", spec->name, values[spec->type]);
        fprintf(out, "%*s%s\n", HELP_COLUMN - used, "", spec->help);
    }
}

void settings_write_help(FILE *out)
{
    fputs("usage: xtrace-valgrind --tool=callgrind|cachegrind [OPTION...] PROGRAM [ARGUMENT...]\n\n"
          "Runs a program under xtrace, and writes what that tool of Valgrind's would.\n"
          "-q, -v, --help and --version are as there. xtrace-valgrind(1) lists the options\n"
          "that are accepted without effect, and those that are refused.\n",
          out);
    write_options(out, "Both tools", BOTH);
    write_options(out, "Cachegrind", CACHEGRIND);
    write_options(out, "Callgrind", CALLGRIND);
}
