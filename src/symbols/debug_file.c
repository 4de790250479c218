#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "target/mapped_file.h"
#include "target/modules.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

struct build_id {
    const void *bytes;
    ssize_t size; // 0 or less if there is none
};

struct debug_search {
    struct image *found;
    const char *root; // the process's, or NULL
    struct build_id id;
    GElf_Word checksum; // decides, unless both files have a build id
    struct lack *lack;
};

static GElf_Word checksum_of(int fd)
{
    uint8_t bytes[1 << 16];
    uLong checksum = 0;
    ssize_t got;

    for (off_t at = 0; (got = pread(fd, bytes, sizeof bytes, at)) > 0; at += got)
        checksum = crc32(checksum, bytes, got);
    return checksum;
}

static bool is_of_same_build(const struct debug_search *search)
{
    struct build_id id;

    id.size = dwelf_elf_gnu_build_id(search->found->elf, &id.bytes);
    if (id.size <= 0 || search->id.size <= 0)
        return checksum_of(search->found->fd) == search->checksum;
    return id.size == search->id.size && memcmp(id.bytes, search->id.bytes, id.size) == 0;
}

// Frees `way`.
static bool try_file(struct debug_search *search, char *way)
{
    const char *fault = NULL;

    if (access(way, F_OK) == 0 && !(fault = image_open_path(search->found, way)) &&
        !is_of_same_build(search)) {
        fault = "it belongs to another build";
        image_close(search->found);
    }
    if (fault && search->lack->ordinary)
        *search->lack = (struct lack){
            .cause = xasprintf("its debug file %s is of no use: %s", basename(way), fault)};
    free(way);
    return search->found->elf != NULL;
}

// Frees `path`.
static bool try_in_roots(struct debug_search *search, char *path)
{
    bool found = (search->root && try_file(search, xasprintf("%s%s", search->root, path))) ||
                 try_file(search, xstrdup(path));

    free(path);
    return found;
}

static bool try_build_id(struct debug_search *search)
{
    struct build_id id = search->id;

    if (id.size <= 0)
        return false;

    char *hex = xcalloc(id.size + 1, 2);
    for (ssize_t i = 0; i < id.size; i++)
        sprintf(hex + 2 * i, "%02x", ((const uint8_t *)id.bytes)[i]);

    char *path = xasprintf(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", hex, hex + 2);
    free(hex);
    return try_in_roots(search, path);
}

bool debug_file_open(struct image *debug, const struct image *image,
                     const struct xtrace_module *module, struct lack *lack)
{
    const struct mapped_file *file = &module_of(module)->file;
    struct debug_search search = {.found = debug, .root = file->root, .lack = lack};
    const char *link = dwelf_elf_gnu_debuglink(image->elf, &search.checksum);

    debug->elf = NULL;
    search.id.size = dwelf_elf_gnu_build_id(image->elf, &search.id.bytes);
    if (try_build_id(&search))
        return true;
    if (!link || !file->directory)
        return false;

    // A debug file elsewhere may have the very name of its module.
    const char *path = module->path + file->root_length, *name = basename(path);
    return (strcmp(link, name) != 0 &&
            try_file(&search, xasprintf("%s/%s", file->directory, link))) ||
           try_file(&search, xasprintf("%s/.debug/%s", file->directory, link)) ||
           try_in_roots(&search,
                        xasprintf(DEBUG_DIRECTORY "%.*s%s", (int)(name - path), path, link));
}

// The directory of an open file, by a path that holds if the file is within the process's root too.
static char *directory_of(const struct image *image)
{
    char *link = xasprintf("/proc/self/fd/%d", image->fd), path[PATH_MAX] = "";

    if (readlink(link, path, sizeof path - 1) > 0)
        *basename(path) = '\0';
    free(link);
    return xstrdup(path);
}

bool debug_file_open_shared(struct image *shared, const struct image *image, Dwarf *dwarf,
                            const struct xtrace_module *module)
{
    const struct mapped_file *file = &module_of(module)->file;
    struct debug_search search = {.found = shared, .root = file->root, .lack = &(struct lack){0}};
    const char *link;

    shared->elf = NULL;
    search.id.size = dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &search.id.bytes);
    if (search.id.size <= 0)
        return false;
    if (try_build_id(&search))
        return true;
    if (link[0] == '/')
        return try_in_roots(&search, xstrdup(link));

    char *directory = directory_of(image);
    bool found = try_in_roots(&search, xasprintf("%s%s", directory, link)) ||
                 (file->directory && try_file(&search, xasprintf("%s/%s", file->directory, link)));
    free(directory);
    return found;
}
