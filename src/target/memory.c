#include "target/memory.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "decode/idioms.h"
#include "target/procfs.h"

static const char syscall_bytes[sizeof SYSCALL_ENCODING - 1] = SYSCALL_ENCODING;

bool memory_init(struct memory *memory, struct module_table *modules, pid_t tid)
{
    *memory = (struct memory){.fd = procfs_open(tid, "mem", O_RDWR)};
    if (memory->fd < 0)
        return false;
    if (maps_init(&memory->maps, modules, tid))
        return true;
    close(memory->fd);
    return false;
}

void memory_finish(struct memory *memory)
{
    maps_finish(&memory->maps);
    close(memory->fd);
}

size_t memory_read_some(const struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    ssize_t got = pread(memory->fd, bytes, size, (off_t)address);

    return got < 0 ? 0 : got;
}

bool memory_read(const struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    return memory_read_some(memory, address, bytes, size) == size;
}

uint64_t memory_word(const struct memory *memory, uint64_t address)
{
    uint64_t word = 0;

    memory_read(memory, address, &word, sizeof word);
    return word;
}

bool memory_write(const struct memory *memory, uint64_t address, const void *bytes, size_t size)
{
    return pwrite(memory->fd, bytes, size, (off_t)address) == (ssize_t)size;
}

static uint64_t search(const struct memory *memory, const struct mapping *mapping)
{
    uint8_t page[PAGE_BYTES];

    for (uint64_t at = mapping->start;
         at < mapping->end && memory_read(memory, at, page, sizeof page); at += sizeof page) {
        const uint8_t *found = memmem(page, sizeof page, syscall_bytes, sizeof syscall_bytes);

        if (found)
            return at + (found - page);
    }
    return 0;
}

uint64_t memory_find_syscall(struct memory *memory)
{
    uint8_t bytes[sizeof syscall_bytes];

    if (memory_read(memory, memory->syscall_address, bytes, sizeof bytes) &&
        !memcmp(bytes, syscall_bytes, sizeof bytes) &&
        maps_find_code(&memory->maps, memory->syscall_address))
        return memory->syscall_address;

    // From the top, where the vDSO and the loader are.
    maps_refresh(&memory->maps);
    memory->syscall_address = 0;
    for (size_t i = memory->maps.known.count; i-- && !memory->syscall_address;) {
        const struct mapping *mapping = &memory->maps.known.items[i];

        if (mapping->executable && !mapping->changeable)
            memory->syscall_address = search(memory, mapping);
    }
    return memory->syscall_address;
}
