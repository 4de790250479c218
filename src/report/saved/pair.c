#include "report/saved/pair.h"

#include <string.h>

#include "report/labels.h"
#include "report/saved/call_sums.h"
#include "report/saved/pair_paths.h"
#include "report/saved/plain_names.h"
#include "tables/intern.h"
#include "util/message.h"

// The rows of one module that have the same plain name.
struct kin {
    bool is_in[SIDES];
    bool has_single; // a row that the other report lacks
    bool has_clones; // its rows are not all numbered namesakes, out of the same number
    const char *plain, *sample;
};

struct pairing {
    struct report *reports[SIDES];
    const struct plain_names *plain;
    struct path_pairs files, modules;
    struct map kin, kin_by_part;
};

static const char *by_plain_name(const void *user, enum side side, const char *path)
{
    (void)side;
    return plain_module_name(((const struct pairing *)user)->plain, path);
}

static const char *by_being_command(const void *user, enum side side, const char *path)
{
    const string_list *command = &((const struct pairing *)user)->reports[side]->command;

    return command->count && path_has_tail(path, basename(command->items[0])) ? intern("") : NULL;
}

static const char *by_being_program(const void *user, enum side side, const char *path)
{
    (void)user, (void)side;
    return *path == '/' && !strstr(basename(path), ".so") ? intern("") : NULL;
}

static void pair_modules(struct pairing *pairing)
{
    path_pairs_find(&pairing->modules);
    path_pairs_find_by_key(&pairing->modules, by_plain_name, pairing);
    path_pairs_find_by_key(&pairing->modules, by_being_command, pairing);
    path_pairs_find_by_key(&pairing->modules, by_being_program, pairing);
    ARRAY_FOR_EACH(old, pairing->modules.sets[OLD]->paths) {
        const char *new = path_pairs_renew(&pairing->modules, *old);

        if (plain_module_name(pairing->plain, *old) != plain_module_name(pairing->plain, new))
            message_note("%s is taken for the old build of %s", *old, new);
    }
}

static void renew_paths(const struct pairing *pairing, enum by_key key)
{
    ARRAY_FOR_EACH(listed, pairing->reports[OLD]->by[key].parts) {
        struct part *part = *listed;
        const char *file = part_file(key, part),
                   *module = path_pairs_renew(&pairing->modules, part->module);

        if (file)
            part->name = intern_printf("%s%s", path_pairs_renew(&pairing->files, file),
                                       part->name + strlen(file));
        else if (key == BY_MODULE && module != part->module)
            part->name = intern(basename(module));
        part->module = module;
    }
    report_reindex_parts(pairing->reports[OLD], key);
}

// As f [1 of 3] and f [2 of 3] are.
static bool are_namesakes(const char *one, const char *other)
{
    const char *number = strrchr(one, '['), *of = number ? strstr(number, " of ") : NULL;
    const char *other_of = of && strncmp(one, other, number - one + 1) == 0
                               ? strstr(other + (number - one), " of ")
                               : NULL;

    return other_of && strcmp(of, other_of) == 0;
}

static void add_to_kin(struct pairing *pairing, enum side side, enum by_key key,
                       const struct part *part)
{
    const char *plain = plain_function_name(pairing->plain, part->name);
    uint64_t both = xtrace_name(part->module) << 32 | xtrace_name(plain);
    struct kin *kin = map_get(&pairing->kin, both);

    if (!kin) {
        kin = xmemdup(&(struct kin){.plain = plain, .sample = part->name}, sizeof *kin);
        map_put(&pairing->kin, both, kin);
    }
    kin->is_in[side] = true;
    kin->has_single |= !report_find_part(pairing->reports[!side], key, part->name, part->module);
    kin->has_clones |= !are_namesakes(kin->sample, part->name);
    map_put(&pairing->kin_by_part, (uintptr_t)part, kin);
}

// The plain name, if the row is to be taken together with its kin; otherwise its own.
static const char *paired_name(const struct pairing *pairing, const struct part *part)
{
    const struct kin *kin = map_get(&pairing->kin_by_part, (uintptr_t)part);
    bool joins = kin && kin->is_in[OLD] && kin->is_in[NEW] && kin->has_single && kin->has_clones;

    return joins ? kin->plain : part->name;
}

static void find_kin(struct pairing *pairing, enum by_key key)
{
    for (enum side side = OLD; side < SIDES; side++) {
        ARRAY_FOR_EACH(part, pairing->reports[side]->by[key].parts) {
            if (!part_file(key, *part))
                add_to_kin(pairing, side, key, *part);
        }
    }
}

static void forget_kin(struct pairing *pairing)
{
    map_finish_and_free(&pairing->kin);
    map_finish(&pairing->kin_by_part);
}

static void pair_functions(struct pairing *pairing, enum by_key key)
{
    find_kin(pairing, key);
    for (enum side side = OLD; side < SIDES; side++) {
        ARRAY_FOR_EACH(part, pairing->reports[side]->by[key].parts)
            (*part)->name = paired_name(pairing, *part);
        report_reindex_parts(pairing->reports[side], key);
    }
    forget_kin(pairing);
}

// A function of a call tree, as a row of --by=function in `rows`.
static const struct part *row_of(const struct pairing *pairing, enum side side, struct report *rows,
                                 const struct call_function *function)
{
    return report_part(rows, BY_FUNCTION, function->name,
                       side == OLD ? path_pairs_renew(&pairing->modules, function->module)
                                   : function->module);
}

static void pair_calls(const struct pairing *pairing)
{
    struct report rows[SIDES] = {0};
    struct pairing of_rows = {.reports = {&rows[OLD], &rows[NEW]}, .plain = pairing->plain};
    bool is_exact = true;

    for (enum side side = OLD; side < SIDES; side++) {
        ARRAY_FOR_EACH(function, pairing->reports[side]->calls.functions)
            row_of(pairing, side, &rows[side], function);
    }
    find_kin(&of_rows, BY_FUNCTION);
    for (enum side side = OLD; side < SIDES; side++) {
        struct call_tree *tree = &pairing->reports[side]->calls;
        struct function_name *names = xcalloc(tree->functions.count, sizeof *names);

        for (size_t i = 0; i < tree->functions.count; i++) {
            const struct part *row = row_of(pairing, side, &rows[side], &tree->functions.items[i]);

            names[i] = (struct function_name){paired_name(&of_rows, row), row->module};
        }
        is_exact &= calls_rename(tree, names);
        free(names);
        report_finish(&rows[side]);
    }
    forget_kin(&of_rows);
    if (!is_exact)
        message_note(
            "the stacks are folded, so a function whose clones are taken together may show "
            "too low an inclusive count");
}

void pair_reports(struct report *old, struct report *new)
{
    struct labels paths[SIDES] = {0};
    struct plain_names plain;
    struct pairing pairing = {
        .reports = {old, new},
        .plain = &plain,
        .files.sets = {&paths[OLD].files, &paths[NEW].files},
        .modules.sets = {&paths[OLD].modules, &paths[NEW].modules},
    };

    plain_names_init(&plain);
    for (int key = 0; key < BY_KEY_COUNT; key++) {
        labels_add(&paths[OLD], old, key);
        labels_add(&paths[NEW], new, key);
    }
    labels_add_calls(&paths[OLD], &old->calls);
    labels_add_calls(&paths[NEW], &new->calls);
    path_pairs_find(&pairing.files);
    pair_modules(&pairing);
    for (int key = 0; key < BY_KEY_COUNT; key++)
        renew_paths(&pairing, key);
    pair_functions(&pairing, BY_FUNCTION);
    pair_functions(&pairing, BY_LINE);
    if (old->calls.present)
        pair_calls(&pairing);

    path_pairs_finish(&pairing.files);
    path_pairs_finish(&pairing.modules);
    plain_names_finish(&plain);
    labels_finish(&paths[OLD]);
    labels_finish(&paths[NEW]);
}
