#include "report/labels.h"

void labels_add(struct labels *labels, const struct report *report, enum by_key key)
{
    ARRAY_FOR_EACH(part, report->by[key].parts) {
        const char *file = part_file(key, *part);

        if (file)
            path_set_add(&labels->files, file);
        path_set_add(&labels->modules, (*part)->module);
    }
}

void labels_add_calls(struct labels *labels, const struct call_tree *tree)
{
    ARRAY_FOR_EACH(function, tree->functions)
        path_set_add(&labels->modules, function->module);
}

void labels_finish(struct labels *labels)
{
    path_set_finish(&labels->files);
    path_set_finish(&labels->modules);
}

struct part labels_shorten(const struct labels *labels, enum by_key key, const struct part *part)
{
    const char *file = part_file(key, part);

    return (struct part){
        .name = part->name + (file ? path_set_shorten(&labels->files, file) - file : 0),
        .module = path_set_shorten(&labels->modules, part->module),
        .pid = part->pid,
        .tid = part->tid,
        .arguments = part->arguments,
    };
}

struct part labels_shorten_call(const struct labels *labels, const struct call_function *function)
{
    return (struct part){.name = function->name,
                         .module = path_set_shorten(&labels->modules, function->module)};
}
