#include "analysis/code_filter.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "decode/mnemonics.h"
#include "decode/patterns.h"
#include "util/message.h"

void code_filter_add_module(struct code_filter *filter, const char *glob)
{
    // Modules go by their real paths, which ./app and a symbolic link are not.
    char *real = strchr(glob, '/') ? realpath(glob, NULL) : NULL;

    ARRAY_PUSH(filter->modules.globs, real ? real : xstrdup(glob));
}

void code_filter_add_opcode(struct code_filter *filter, const char *glob)
{
    char *lower = xstrdup(glob);

    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    ARRAY_PUSH(filter->opcodes.globs, lower);

    // Other synonyms are not applied: `movabs` would count every `mov`.
    if (patterns_match("j* set* cmov*", lower))
        ARRAY_PUSH(filter->opcodes.globs, xstrdup(mnemonic_canonical(lower)));
}

static bool matches(const char *glob, const char *name)
{
    // Equality is for names such as [vdso], which as a glob is a set of letters.
    return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

static bool fits(const char *glob, const char *name)
{
    return matches(glob, name) || matches(glob, basename(name));
}

static bool passes(struct code_patterns *patterns, const char *name)
{
    static const bool yes = true, no = false;

    if (!patterns->globs.count)
        return true;

    const bool *answer = map_get(&patterns->answers, (uintptr_t)name);
    if (!answer) {
        answer = &no;
        ARRAY_FOR_EACH(glob, patterns->globs) {
            if (fits(*glob, name))
                answer = &yes;
        }
        map_put(&patterns->answers, (uintptr_t)name, (void *)answer);
        patterns->matched |= *answer;
    }
    return *answer;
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

// Mnemonics get no warning: a list of those is meant to cover whatever the compiler has chosen.
void code_filter_warn_of_unmatched(const struct code_filter *filter)
{
    ARRAY_FOR_EACH(glob, filter->modules.globs) {
        bool matched = false;

        MAP_FOR_EACH(entry, &filter->modules.answers)
            matched = matched || fits(*glob, (const char *)entry->key);
        if (!matched && filter->modules.matched)
            message_warning("--only-module=%s matched no code that ran", *glob);
    }
}

static void finish_patterns(struct code_patterns *patterns)
{
    ARRAY_FOR_EACH(glob, patterns->globs)
        free(*glob);
    ARRAY_FINISH(patterns->globs);
    map_finish(&patterns->answers);
}

void code_filter_forget_answers(struct code_filter *filter)
{
    map_finish(&filter->modules.answers);
    map_finish(&filter->opcodes.answers);
}

void code_filter_finish(struct code_filter *filter)
{
    finish_patterns(&filter->modules);
    finish_patterns(&filter->opcodes);
}
