#include "cli/command.h"

#include <paths.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/program.h"
#include "tables/intern.h"
#include "util/message.h"

static bool is_file(const char *path)
{
    struct stat file;

    return !stat(path, &file) && !S_ISDIR(file.st_mode);
}

// The first executable file of that name; failing that the first file, for the error; or NULL.
static char *search_path(const char *name)
{
    const char *directory = getenv("PATH");
    char *found = NULL;

    if (!directory)
        directory = _PATH_DEFPATH;
    for (;; directory++) {
        int length = (int)strcspn(directory, ":");
        char *path = xasprintf("%.*s/%s", length ? length : 1, length ? directory : ".", name);
        bool exists = is_file(path);

        if (exists && !eaccess(path, X_OK)) {
            free(found);
            return path;
        }
        if (exists && !found)
            found = path;
        else
            free(path);
        directory += length;
        if (!*directory)
            return found;
    }
}

int command_find(const char *name, char **path)
{
    *path = strchr(name, '/') ? xstrdup(name) : search_path(name);
    if (*path)
        return program_check(*path);
    if (is_file(name))
        message_error("cannot run %s: not found in PATH; for the one here, say ./%s", name, name);
    else
        message_error("cannot run %s: not found in PATH", name);
    return EXIT_NOT_FOUND;
}

char **command_arguments(const struct options *options)
{
    string_list arguments = {0};

    ARRAY_FOR_EACH(word, options->operands)
        ARRAY_PUSH(arguments, *word);
    ARRAY_PUSH(arguments, NULL);
    return (char **)arguments.items;
}

char **command_environment(const struct options *options)
{
    string_list variables = {0};

    for (char **variable = environ; !options->clear_environment && *variable; variable++)
        ARRAY_PUSH(variables, *variable);
    ARRAY_FOR_EACH(setting, options->environment) {
        size_t prefix = strcspn(*setting, "=") + 1;
        bool replaced = false;

        ARRAY_FOR_EACH(variable, variables) {
            if (strncmp(*variable, *setting, prefix) == 0) {
                *variable = *setting;
                replaced = true;
            }
        }
        if (!replaced)
            ARRAY_PUSH(variables, *setting);
    }
    ARRAY_PUSH(variables, NULL);
    return (char **)variables.items;
}

void command_of_process(pid_t pid, string_list *command)
{
    char *path = xasprintf("/proc/%d/cmdline", pid), *word = NULL;
    FILE *file = fopen(path, "re");
    size_t size;

    while (file && getdelim(&word, &size, '\0', file) > 0)
        ARRAY_PUSH(*command, intern(word));
    if (file)
        fclose(file);
    free(word);
    free(path);
}
