#include "analysis/parts.h"

#include <string.h>

#include "symbols/generated/generated_names.h"
#include "symbols/symbols.h"
#include "tables/intern.h"

static struct part *find_function(struct part_finder *finder, struct report *report,
                                  enum by_key key, const struct xtrace_tally *tally)
{
    const struct xtrace_insn *insn = tally->insn;
    const char *generated =
        generated_names_concern(insn) ? generated_names_find(insn, tally->thread->process) : NULL;
    const void *function =
        generated ? (const void *)generated : symbols_function(insn->module, insn->offset);
    struct part *part = map_get(&finder->parts[key], (uintptr_t)function);

    if (!part) {
        part = report_part(
            report, key,
            generated ? generated : namesakes_name(&finder->namesakes, insn->module, insn->offset),
            insn->module->path);
        map_put(&finder->parts[key], (uintptr_t)function, part);
    }
    return part;
}

static struct part *find_innermost(struct part_finder *finder, struct report *report,
                                   const struct xtrace_tally *tally)
{
    const struct xtrace_insn *insn = tally->insn;
    const struct inline_scope *scope =
        finder->inlined ? symbols_inline_scope(insn->module, insn->offset) : NULL;

    if (!scope)
        return find_function(finder, report, BY_FUNCTION, tally);

    struct part *part = map_get(&finder->parts[BY_FUNCTION], (uintptr_t)scope);
    if (!part) {
        part = report_part(report, BY_FUNCTION, namesakes_scope_name(&finder->namesakes, scope),
                           insn->module->path);
        map_put(&finder->parts[BY_FUNCTION], (uintptr_t)scope, part);
    }
    return part;
}

// Code without lines goes under its function's name.
static struct part *find_line(struct part_finder *finder, struct report *report,
                              const struct xtrace_tally *tally)
{
    const struct xtrace_insn *insn = tally->insn;
    struct source_line where = symbols_line(insn->module, insn->offset);

    if (!where.file)
        return find_function(finder, report, BY_LINE, tally);

    struct map *lines = map_get(&finder->files, (uintptr_t)where.file);
    if (!lines) {
        lines = xcalloc(1, sizeof *lines);
        map_put(&finder->files, (uintptr_t)where.file, lines);
    }

    struct part *part = map_get(lines, where.line);
    if (!part) {
        char *name = xasprintf("%s:%u", where.file, where.line);

        part = report_part(report, BY_LINE, name, insn->module->path);
        map_put(lines, where.line, part);
        free(name);
    }
    return part;
}

static struct part *find_module(struct part_finder *finder, struct report *report,
                                const struct xtrace_module *module)
{
    struct part *part = map_get(&finder->parts[BY_MODULE], (uintptr_t)module);

    if (!part) {
        part = report_part(report, BY_MODULE, basename(module->path), module->path);
        map_put(&finder->parts[BY_MODULE], (uintptr_t)module, part);
    }
    return part;
}

static uint32_t number_of(enum by_key key, const struct xtrace_thread *thread)
{
    return key == BY_THREAD ? thread->number : thread->process->number;
}

// Named by number, which unlike an id is the same in the next run.
static struct part *find_task(struct part_finder *finder, struct report *report, enum by_key key,
                              const struct xtrace_thread *thread)
{
    struct part *part = map_get(&finder->parts[key], number_of(key, thread));

    if (!part) {
        char *name = xasprintf("%u", number_of(key, thread));

        part = report_part(report, key, name, "");
        part->pid = thread->process->pid;
        part->tid = key == BY_THREAD ? thread->tid : 0;
        map_put(&finder->parts[key], number_of(key, thread), part);
        ARRAY_PUSH(finder->threads[key], thread);
        free(name);
    }
    return part;
}

static struct part *find_stretch(struct part_finder *finder, const struct report *report)
{
    struct part *part = map_get(&finder->parts[BY_WINDOW], finder->stretch);

    if (!part) {
        part = xcalloc(1, sizeof *part);
        counts_init(&part->counts, &report->counters);
        map_put(&finder->parts[BY_WINDOW], finder->stretch, part);
    }
    return part;
}

struct part *part_finder_find(struct part_finder *finder, struct report *report, enum by_key key,
                              const struct xtrace_tally *tally)
{
    switch (key) {
    case BY_FUNCTION:
        return find_innermost(finder, report, tally);
    case BY_LINE:
        return find_line(finder, report, tally);
    case BY_WINDOW:
        return find_stretch(finder, report);
    case BY_MODULE:
        return find_module(finder, report, tally->insn->module);
    default:
        return find_task(finder, report, key, tally->thread);
    }
}

void part_finder_name_programs(const struct part_finder *finder)
{
    for (int key = 0; key < BY_KEY_COUNT; key++) {
        ARRAY_FOR_EACH(thread, finder->threads[key]) {
            struct part *part = map_get(&finder->parts[key], number_of(key, *thread));
            const struct xtrace_process *process = (*thread)->process;

            if (process->path)
                part->module = intern(process->path);
            for (const char *const *word = process->arguments; key == BY_PROCESS && word && *word;
                 word++)
                ARRAY_PUSH(part->arguments, intern(*word));
        }
    }
}

void part_finder_add_windows(const struct part_finder *finder, struct report *report,
                             const window_list *windows, struct counts *total)
{
    for (size_t i = 0; i < windows->count; i++) {
        struct part *window = report_part(report, BY_WINDOW, intern_printf("%zu", i), "");

        MAP_FOR_EACH(entry, &finder->parts[BY_WINDOW]) {
            if (window_range_holds(windows->items[i], entry->key))
                counts_add(&window->counts, &((struct part *)entry->value)->counts);
        }
    }
    MAP_FOR_EACH(entry, &finder->parts[BY_WINDOW]) {
        if (total)
            counts_add(total, &((struct part *)entry->value)->counts);
    }
}

void part_finder_finish(struct part_finder *finder)
{
    MAP_FOR_EACH(entry, &finder->parts[BY_WINDOW]) {
        counts_finish(&((struct part *)entry->value)->counts);
        free(entry->value);
    }
    for (int key = 0; key < BY_KEY_COUNT; key++) {
        map_finish(&finder->parts[key]);
        ARRAY_FINISH(finder->threads[key]);
    }
    MAP_FOR_EACH(entry, &finder->files)
        map_finish(entry->value);
    map_finish_and_free(&finder->files);
    namesakes_finish(&finder->namesakes);
}
