#include "symbols/generated/generated_names.h"

#include "symbols/generated/runtime_files.h"
#include "symbols/symbols.h"
#include "util/clock.h"
#include "util/message.h"

// Files are looked at before each new piece of code, but not for each of its instructions. Where
// there have been none so far, that is needed only once an address is used again.
#define SAME_PIECE (20 * MICROSECOND)
#define NOW_AND_THEN (10 * MILLISECOND)

struct space_names {
    struct generated_names *all;
    struct space_names *parent; // or NULL
    uint64_t fork_time;
    ARRAY(const struct xtrace_process *) processes;
    struct runtime_files files;

    struct map first_seen; // times of CLOCK_MONOTONIC, by instruction
    struct map adopted;    // names, by instruction
    uint64_t last_read, last_address;
};

typedef ARRAY(struct space_names *) space_list;

struct generated_names {
    struct map by_process; // space_list, by number; an exec adds to it
    space_list with_code;
    bool has_noted;
};

static struct generated_names *names_of(const struct xtrace_module *module)
{
    return module_of(module)->table->generated;
}

void generated_names_enable(struct module_table *modules)
{
    if (!modules->generated)
        modules->generated = xcalloc(1, sizeof *modules->generated);
}

void generated_names_share(struct space_names *space, const struct xtrace_process *process)
{
    if (!space)
        return;

    space_list *spaces = map_get(&space->all->by_process, process->number);
    if (!spaces) {
        spaces = xcalloc(1, sizeof *spaces);
        map_put(&space->all->by_process, process->number, spaces);
    }
    ARRAY_PUSH(*spaces, space);
    ARRAY_PUSH(space->processes, process);
}

static void read_files(struct space_names *space, uint64_t now)
{
    space->last_read = now;
    runtime_files_find(&space->files);
    runtime_files_read(&space->files, now);
}

struct space_names *generated_names_begin(struct module_table *modules,
                                          const struct xtrace_process *process)
{
    if (!modules->generated)
        return NULL;

    struct space_names *space = xcalloc(1, sizeof *space);
    *space = (struct space_names){modules->generated, .files.pid = process->pid};
    generated_names_share(space, process);
    return space;
}

void generated_names_inherit(struct space_names *space, struct space_names *parent)
{
    if (!space || !parent || space == parent)
        return;
    space->parent = parent;
    space->fork_time = clock_now();
    read_files(parent, space->fork_time);
}

void generated_names_see_module(struct space_names *space, const struct xtrace_module *module)
{
    if (space)
        runtime_files_offer(&space->files, module);
}

void generated_names_end(struct space_names *space)
{
    if (!space)
        return;
    runtime_files_close(&space->files);
    if (space->files.fault && space->first_seen.count && !space->all->has_noted) {
        space->all->has_noted = true;
        message_note("generated code may lack names from %s: %s", space->files.faulty_path,
                     space->files.fault);
    }
}

static bool is_time_to_read(const struct space_names *space, uint64_t address, bool is_replacement,
                            uint64_t now)
{
    bool has_files = space->files.map_status.st_ino || space->files.dump_module;

    if (!has_files && !is_replacement)
        return now - space->last_read > NOW_AND_THEN;
    return address - space->last_address > XTRACE_MAX_LENGTH || now - space->last_read > SAME_PIECE;
}

void generated_names_see(struct space_names *space, const struct xtrace_insn *insn,
                         bool is_replacement)
{
    if (!symbols_are_generated(insn->module) || map_get(&space->first_seen, (uintptr_t)insn))
        return;

    uint64_t now = clock_now();
    if (is_time_to_read(space, insn->address, is_replacement, now))
        read_files(space, now);
    if (!space->last_address)
        ARRAY_PUSH(space->all->with_code, space);
    space->last_address = insn->address | !insn->address;
    map_put(&space->first_seen, (uintptr_t)insn, (void *)now);
}

bool generated_names_concern(const struct xtrace_insn *insn)
{
    return names_of(insn->module) && symbols_are_generated(insn->module);
}

// Code that a child has inherited is named in its parent's files.
static const char *name_in(const struct space_names *space, const struct xtrace_insn *insn)
{
    uint64_t time = (uintptr_t)map_get(&space->first_seen, (uintptr_t)insn);
    const char *name = NULL;

    if (!time)
        return map_get(&space->adopted, (uintptr_t)insn);
    for (; space && !name; space = space->parent) {
        name = runtime_files_name(&space->files, insn->address, time);

        time = space->fork_time;
    }
    return name;
}

const char *generated_names_find(const struct xtrace_insn *insn,
                                 const struct xtrace_process *process)
{
    const struct generated_names *all = names_of(insn->module);
    const space_list *spaces = all ? map_get(&all->by_process, process->number) : NULL;
    const char *name = NULL;

    for (size_t i = 0; spaces && i < spaces->count && !name; i++)
        name = name_in(spaces->items[i], insn);
    return name;
}

void generated_names_forget(const struct xtrace_insn *insn)
{
    if (!generated_names_concern(insn))
        return;
    ARRAY_FOR_EACH(space, names_of(insn->module)->with_code)
        map_remove(&(*space)->first_seen, (uintptr_t)insn);
}

static void list_space(const struct space_names *space, const struct map *instructions,
                       generated_name_taker *take, void *user)
{
    MAP_FOR_EACH(entry, instructions) {
        const struct xtrace_insn *insn = (const struct xtrace_insn *)entry->key;

        ARRAY_FOR_EACH(process, space->processes) {
            const char *name = generated_names_find(insn, *process);

            if (name)
                take(user, insn, *process, name);
        }
    }
}

void generated_names_list(struct module_table *modules, generated_name_taker *take, void *user)
{
    if (!modules->generated)
        return;
    ARRAY_FOR_EACH(space, modules->generated->with_code) {
        list_space(*space, &(*space)->first_seen, take, user);
        list_space(*space, &(*space)->adopted, take, user);
    }
}

void generated_names_release(struct module_table *modules)
{
    struct generated_names *all = modules->generated;

    if (!all)
        return;
    ARRAY_FOR_EACH(space, all->with_code) {
        ARRAY_FINISH((*space)->processes);
        map_finish(&(*space)->adopted);
        free(*space);
    }
    MAP_FOR_EACH(entry, &all->by_process)
        ARRAY_FINISH(*(space_list *)entry->value);
    map_finish_and_free(&all->by_process);
    ARRAY_FINISH(all->with_code);
    free(all);
}

void generated_names_adopt(const struct xtrace_insn *insn, const struct xtrace_process *process,
                           const char *name)
{
    struct generated_names *all = names_of(insn->module);

    if (!all)
        return;

    const space_list *spaces = map_get(&all->by_process, process->number);
    struct space_names *space =
        spaces ? spaces->items[0] : generated_names_begin(module_of(insn->module)->table, process);
    if (!spaces)
        ARRAY_PUSH(all->with_code, space);
    if (!map_get(&space->adopted, (uintptr_t)insn))
        map_put(&space->adopted, (uintptr_t)insn, (void *)name);
}

void generated_names_set_virtual_pid(struct space_names *space, pid_t pid)
{
    space->files.virtual_pid = pid;
}
