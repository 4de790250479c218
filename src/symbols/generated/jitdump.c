#include "symbols/generated/jitdump.h"

#include <string.h>
#include <unistd.h>

enum { MAGIC = 0x4a695444, ARCH_TIMESTAMP = 1, CODE_LOAD = 0, CODE_MOVE = 1, LONGEST_NAME = 4096 };

struct dump_header {
    uint32_t magic, version, size, machine, padding, pid;
    uint64_t time, flags;
};

struct dump_record {
    uint32_t kind, size;
    uint64_t time;
    uint32_t pid, tid;
    uint64_t virtual_address;
    union {
        struct {
            uint64_t address, size, index;
            char name[LONGEST_NAME]; // a longer one is cut short
        } load;
        struct {
            uint64_t old_address, address, size, index;
        } move;
    };
};

#define SIZE_UP_TO(member) offsetof(struct dump_record, member)

static void read_header(struct jitdump *dump, int fd)
{
    struct dump_header header;

    if (pread(fd, &header, sizeof header, 0) != sizeof header)
        return;
    dump->is_damaged = header.magic != MAGIC || header.size < sizeof header;
    dump->has_our_clock = !(header.flags & ARCH_TIMESTAMP);
    dump->offset = header.size;
}

// `size` bytes of the record are at hand. False if that is too few.
static bool read_record(struct jitdump *dump, const struct dump_record *record, size_t size,
                        uint64_t time)
{
    if (dump->has_our_clock && record->time && record->time < time)
        time = record->time;
    if (record->kind == CODE_LOAD) {
        if (size <= SIZE_UP_TO(load.name))
            return false;

        struct announcement load = {record->load.address, record->load.size, time,
                                    record->load.name};
        size_t length = strnlen(load.name, size - SIZE_UP_TO(load.name));
        if (length)
            map_put(&dump->by_index, record->load.index,
                    (void *)announcements_add(&dump->names, load, length));
    } else if (record->kind == CODE_MOVE) {
        if (size < SIZE_UP_TO(move) + sizeof record->move)
            return false;

        const struct announcement *old = map_get(&dump->by_index, record->move.index);
        if (old)
            announcements_add(
                &dump->names,
                (struct announcement){record->move.address, record->move.size, time, old->name},
                strlen(old->name));
    }
    return true;
}

void jitdump_read(struct jitdump *dump, int fd, off_t size, uint64_t time)
{
    struct dump_record record;

    if (!dump->offset && !dump->is_damaged)
        read_header(dump, fd);
    while (dump->offset && !dump->is_damaged) {
        ssize_t got = pread(fd, &record, sizeof record, dump->offset);

        if (got < (ssize_t)SIZE_UP_TO(pid) || record.size > size - dump->offset)
            return;
        dump->is_damaged = record.size < SIZE_UP_TO(pid) ||
                           !read_record(dump, &record, record.size < got ? record.size : got, time);
        dump->offset += record.size;
    }
}
