#include "counters/plugins/load.h"

#include <dlfcn.h>
#include <elf.h>
#include <string.h>
#include <sys/auxv.h>

#include "counters/plugins/registry.h"
#include "counters/plugins/second_copy.h"
#include "counters/plugins/validate.h"
#include "tables/intern.h"
#include "util/message.h"

// `list` is "KEY=VALUE,KEY=VALUE" or NULL, and is cut up.
static char *read_arguments(char *list, argument_list *arguments)
{
    for (char *value; (value = strsep(&list, ","));) {
        if (*value == '=' || !strchr(value, '='))
            return xasprintf("an argument is KEY=VALUE, not '%s'", value);

        const char *key = strsep(&value, "=");
        ARRAY_PUSH(*arguments, (struct xtrace_argument){intern(key), intern(value)});
    }
    return NULL;
}

// A plugin built with another release's header has fewer fields, or more, which it must not use.
static char *copy_counter(const struct xtrace_counter *declared, struct xtrace_counter *counter)
{
    if (declared->abi_version != XTRACE_ABI_VERSION)
        return xasprintf("it was built for ABI version %u, and this xtrace has version %d; rebuild "
                         "it with this xtrace's headers",
                         declared->abi_version, XTRACE_ABI_VERSION);
    if (declared->size < offsetof(struct xtrace_counter, create) || declared->size % sizeof(void *))
        return xstrdup("its size is wrong; begin the counter with XTRACE_COUNTER_VERSION");
    for (size_t at = sizeof *counter; at < declared->size; at++) {
        if (((const char *)declared)[at])
            return xstrdup("it needs a newer xtrace");
    }
    memcpy(counter, declared, declared->size < sizeof *counter ? declared->size : sizeof *counter);
    return NULL;
}

// Then a plugin would bring a second C library with it, and could call no function of ours.
static bool is_linked_statically(void)
{
    const Elf64_Phdr *segments = (const Elf64_Phdr *)getauxval(AT_PHDR);

    for (size_t i = 0; i < getauxval(AT_PHNUM); i++) {
        if (segments[i].p_type == PT_INTERP)
            return false;
    }
    return true;
}

// A name with no slash is in the current directory, like any other file's.
static char *open_counter(const char *file, struct xtrace_counter *counter)
{
    if (is_linked_statically())
        return xstrdup("this xtrace is linked statically, and cannot load plugins; use the Debian "
                       "package, or build it from source");

    char *path = xasprintf("%s%s", strchr(file, '/') ? "" : "./", file);
    char *fault = NULL;
    void *library = second_copy_open(path, &fault);

    free(path);
    if (fault)
        return fault;

    const struct xtrace_counter *declared = dlsym(library, "xtrace_plugin");
    return declared ? copy_counter(declared, counter)
                    : xstrdup("it does not define xtrace_plugin; see <xtrace/counter.h>");
}

static char *find_fault(const struct xtrace_counter *counter, const argument_list *arguments)
{
    char *fault = counter_find_fault(counter);

    if (fault)
        return fault;
    if (arguments->count && !counter->create)
        return xstrdup("it takes no arguments");
    return NULL;
}

// Renames the counter if its name is taken. Returns NULL, or what is wrong.
static char *find_free_name(struct plugin_registry *registry, struct xtrace_counter *counter,
                            const argument_list *arguments)
{
    struct xtrace_counter named = *counter;
    unsigned number = 1;

    for (const struct xtrace_counter *taken; (taken = registry_find(registry, &named, false));) {
        if (registry_has_arguments(taken, arguments))
            return xasprintf("a plugin named %s is loaded already, with the same arguments",
                             counter->name);
        named.name = intern_printf("%s-%u", counter->name, ++number);
    }
    if (number > 1)
        second_copy_rename(counter, number, &registry->pool);
    return NULL;
}

const struct xtrace_counter *plugin_load(struct plugin_registry *registry, const char *request)
{
    char *rest = xstrdup(request), *file = strsep(&rest, ",");
    const struct xtrace_counter *loaded = NULL;
    struct xtrace_counter counter = {0};
    argument_list arguments = {0};
    char *fault = read_arguments(rest, &arguments);

    fault = fault ? fault : open_counter(file, &counter);
    fault = fault ? fault : find_fault(&counter, &arguments);
    fault = fault ? fault : find_free_name(registry, &counter, &arguments);
    if (fault) {
        message_error("cannot load plugin %s: %s", file, fault);
        ARRAY_FINISH(arguments);
    } else {
        loaded = registry_add(registry, &counter, arguments);
    }
    free(fault);
    free(file);
    return loaded;
}
