#include "cli/fixed_run.h"

#include "symbols/symbols.h"
#include "tables/intern.h"
#include "util/message.h"

enum { MOST_NAMED = 8 };

void fixed_run_describe_start(struct conditions *conditions, const struct options *options)
{
    conditions->level = intern(isa_level_names[options->isa]);
    conditions->repeatable = options->repeatable;
    conditions->seed = options->seed;
}

// Takes `list`, which may be NULL, and returns a longer one.
static char *add_to_list(char *list, size_t index, size_t count, const char *item)
{
    if (index > MOST_NAMED)
        return list;

    char *longer = index == MOST_NAMED ? xasprintf("%s, and %zu more", list, count - index)
                   : list              ? xasprintf("%s, %s", list, item)
                                       : xstrdup(item);

    free(list);
    return longer;
}

static void warn_of_beyond(const struct conditions *conditions)
{
    char *list = NULL;

    for (size_t i = 0; i < conditions->beyond.count; i++) {
        const struct beyond *beyond = &conditions->beyond.items[i];
        char *item =
            xasprintf("%s (%s) in %s", beyond->mnemonic, beyond->extension, beyond->function);

        list = add_to_list(list, i, conditions->beyond.count, item);
        free(item);
    }
    if (list)
        message_warning("the program ran instructions beyond %s: %s%s", conditions->level, list,
                        conditions->beyond.count > MOST_NAMED ? "; --format=json has them all"
                                                              : "");
    free(list);
}

static void note_unfixed(const struct conditions *conditions)
{
    char *list = NULL;

    for (size_t i = 0; i < conditions->unfixed.count; i++)
        list = add_to_list(list, i, conditions->unfixed.count, conditions->unfixed.items[i]);
    if (list)
        message_note("the run may not repeat, because of what could not be fixed: %s", list);
    free(list);
}

void fixed_run_describe_end(struct conditions *conditions, const struct run_result *result)
{
    for (size_t i = 0; i < result->beyond_count; i++) {
        const struct xtrace_insn *insn = &result->beyond[i];
        const char *function = symbols_function_name(symbols_function(insn->module, insn->offset));

        conditions_add_beyond(conditions, (struct beyond){insn->op->mnemonic, insn->op->extension,
                                                          function, insn->module->path});
    }
    for (size_t i = 0; i < result->unfixed_count; i++)
        conditions_add_unfixed(conditions, result->unfixed[i]);
    warn_of_beyond(conditions);
    note_unfixed(conditions);
}
