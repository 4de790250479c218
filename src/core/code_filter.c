#include "core/code_filter.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

void code_filter_add_module(struct code_filter *filter, const char *glob)
{
    // Modules go by their real paths, which ./app and a symbolic link are not.
    char *real = strchr(glob, '/') ? realpath(glob, NULL) : NULL;

    ARRAY_PUSH(filter->modules.globs, real ? real : xstrdup(glob));
}

// The name that records give a conditional instruction, if this is another; or NULL.
static char *usual_name(const char *mnemonic)
{
    static const char *const stems[] = {"j", "set", "cmov"};
    static const char *const conditions[][2] = {
        {"e", "z"},   {"ne", "nz"}, {"a", "nbe"}, {"ae", "nb"}, {"na", "be"},
        {"nae", "b"}, {"c", "b"},   {"nc", "nb"}, {"g", "nle"}, {"ge", "nl"},
        {"ng", "le"}, {"nge", "l"}, {"pe", "p"},  {"po", "np"},
    };

    for (size_t stem = 0; stem < COUNT_OF(stems); stem++) {
        size_t length = strlen(stems[stem]);

        if (strncmp(mnemonic, stems[stem], length) != 0)
            continue;
        for (size_t i = 0; i < COUNT_OF(conditions); i++) {
            if (strcmp(mnemonic + length, conditions[i][0]) == 0)
                return xasprintf("%s%s", stems[stem], conditions[i][1]);
        }
    }
    return NULL;
}

void code_filter_add_opcode(struct code_filter *filter, const char *glob)
{
    char *lower = xstrdup(glob);

    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    ARRAY_PUSH(filter->opcodes.globs, lower);

    char *usual = usual_name(lower);
    if (usual)
        ARRAY_PUSH(filter->opcodes.globs, usual);
}

static bool matches(const char *glob, const char *name)
{
    // Equality is for names such as [vdso], which as a glob is a set of letters.
    return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

static bool passes(struct code_patterns *patterns, const char *name)
{
    static bool yes = true, no = false;

    if (!patterns->globs.count)
        return true;

    bool *verdict = map_get(&patterns->verdicts, (uintptr_t)name);
    if (!verdict) {
        verdict = &no;
        ARRAY_FOR_EACH(glob, patterns->globs) {
            if (matches(*glob, name) || matches(*glob, basename(name)))
                verdict = &yes;
        }
        map_put(&patterns->verdicts, (uintptr_t)name, verdict);
        patterns->matched |= *verdict;
    }
    return *verdict;
}

bool code_filter_is_set(const struct code_filter *filter)
{
    return filter && (filter->modules.globs.count || filter->opcodes.globs.count);
}

bool code_filter_accepts(struct code_filter *filter, const struct xtrace_insn *insn)
{
    return passes(&filter->modules, insn->module->path) &&
           passes(&filter->opcodes, insn->op->mnemonic);
}

static void finish_patterns(struct code_patterns *patterns)
{
    ARRAY_FOR_EACH(glob, patterns->globs)
        free(*glob);
    ARRAY_FINISH(patterns->globs);
    map_finish(&patterns->verdicts);
}

void code_filter_finish(struct code_filter *filter)
{
    finish_patterns(&filter->modules);
    finish_patterns(&filter->opcodes);
}
