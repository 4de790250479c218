#include "valgrind/exec_command.h"

#include <elf.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tables/intern.h"
#include "util/file.h"

static FILE *open_proc(pid_t pid, const char *name)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return fopen(path, "re");
}

static uint64_t find_path_address(pid_t pid)
{
    FILE *file = open_proc(pid, "auxv");
    Elf64_auxv_t entry = {0};

    while (file && entry.a_type != AT_EXECFN && fread(&entry, sizeof entry, 1, file) == 1)
        continue;
    if (file)
        fclose(file);
    return entry.a_type == AT_EXECFN ? entry.a_un.a_val : 0;
}

static const char *read_path(const struct xtrace_process *process)
{
    FILE *memory = open_proc(process->pid, "mem");
    char path[PATH_MAX + 1] = "";
    bool is_read =
        memory && pread(fileno(memory), path, PATH_MAX, (off_t)find_path_address(process->pid)) > 0;

    if (memory)
        fclose(memory);
    return intern(is_read || !process->path ? path : process->path);
}

void exec_command_read(const struct xtrace_process *process, string_list *command)
{
    enum { LAST_PLACE_OF_SCRIPT = 2 }; // after its interpreter and one option
    FILE *file = open_proc(process->pid, "cmdline");
    const char *path = read_path(process);
    bool is_script = process->path && !is_same_file(path, process->path);
    char *word = NULL;
    size_t size;

    ARRAY_PUSH(*command, path);
    for (size_t place = 0; file && getdelim(&word, &size, '\0', file) > 0; place++) {
        if (is_script && place <= LAST_PLACE_OF_SCRIPT && strcmp(word, path) == 0) {
            command->count = 1;
            is_script = false;
        } else if (place) {
            ARRAY_PUSH(*command, intern(word));
        }
    }
    if (file)
        fclose(file);
    free(word);
}
