#include "counters/plugins/second_copy.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "tables/intern.h"
#include "tables/plugin_layout.h"
#include "util/alloc.h"
#include "util/array.h"
#include "util/pool.h"

// The loader's message goes without the name that ours begins with.
static void *open_library(const char *path, char **fault)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    size_t length = strlen(path);

    if (library)
        return library;

    const char *error = dlerror();
    *fault =
        xstrdup(!strncmp(error, path, length) && error[length] == ':' ? error + length + 2 : error);
    return NULL;
}

// Returns a descriptor, or -1 with errno set.
static int copy_into_memory(const char *path)
{
    enum { BYTES_AT_ONCE = 1 << 30 };
    int file = open(path, O_RDONLY | O_CLOEXEC);
    int copy = file < 0 ? -1 : memfd_create("xtrace-plugin", MFD_CLOEXEC);
    ssize_t sent = -1;

    while (copy >= 0 && (sent = sendfile(copy, file, NULL, BYTES_AT_ONCE)) > 0)
        continue;

    int error = errno;
    if (file >= 0)
        close(file);
    if (copy >= 0 && sent < 0)
        close(copy);
    errno = error;
    return sent < 0 ? -1 : copy;
}

void *second_copy_open(const char *path, char **fault)
{
    if (!dlopen(path, RTLD_NOW | RTLD_NOLOAD))
        return open_library(path, fault);

    // It stays open: the loader would take a later copy under the same name for this one.
    int copy = copy_into_memory(path);
    if (copy >= 0)
        return open_library(intern_printf("/proc/self/fd/%d", copy), fault);
    *fault = xasprintf("a second copy of it cannot be made: %s", strerror(errno));
    return NULL;
}

static void *duplicate(struct pool *pool, const void *items, size_t size)
{
    return size ? memcpy(pool_take(pool, size), items, size) : NULL;
}

static void rename_columns(struct xtrace_table *table, unsigned number, struct pool *pool)
{
    struct xtrace_column *columns =
        duplicate(pool, table->columns, table->column_count * sizeof *columns);

    table->columns = columns;
    for (uint32_t i = 0; i < table->column_count; i++) {
        if (columns[i].headline)
            columns[i].headline = intern_printf("%s-%u", columns[i].headline, number);
        if (columns[i].event)
            columns[i].event = intern_printf("%s%u", columns[i].event, number);
    }
}

// Only the paths of the plugin's own cells change. `path` may be NULL.
static const char *rename_path(const char *path, const char *name, unsigned number)
{
    const char *own = intern_printf(PLUGINS_KEY ".%s.", name);

    if (!path || strncmp(path, own, strlen(own)) != 0)
        return path;
    return intern_printf(PLUGINS_KEY ".%s-%u.%s", name, number, path + strlen(own));
}

void second_copy_rename(struct xtrace_counter *counter, unsigned number, struct pool *pool)
{
    struct xtrace_table *tables =
        duplicate(pool, counter->tables, counter->table_count * sizeof *tables);
    struct xtrace_ratio *ratios =
        duplicate(pool, counter->ratios, counter->ratio_count * sizeof *ratios);

    for (uint32_t i = 0; i < counter->table_count; i++)
        rename_columns(&tables[i], number, pool);
    for (struct xtrace_ratio *ratio = ratios; ratio && ratio < ratios + counter->ratio_count;
         ratio++) {
        ratio->dividend = rename_path(ratio->dividend, counter->name, number);
        for (size_t i = 0; i < COUNT_OF(ratio->divisor); i++)
            ratio->divisor[i] = rename_path(ratio->divisor[i], counter->name, number);
    }
    counter->tables = tables;
    counter->ratios = ratios;
    counter->name = intern_printf("%s-%u", counter->name, number);
}
