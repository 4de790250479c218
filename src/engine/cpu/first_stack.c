#include "engine/cpu/first_stack.h"

#include <elf.h>

#include "engine/cpu/cpu_model.h"

typedef ARRAY(uint64_t) word_list;

enum {
    ENTRY_TYPES = 64,
    // The kernel's signal frame has the host's size. It is 11,952 bytes with AMX.
    LEAST_SIGNAL_STACK = 12288,
};

// Reads words from an address on, up to the page's end.
static bool read_more(const struct memory *memory, uint64_t start, word_list *words)
{
    uint64_t at = start + words->count * sizeof(uint64_t);
    size_t size = PAGE_BYTES - at % PAGE_BYTES;

    ARRAY_RESERVE(*words, words->count + size / sizeof(uint64_t));
    if (!memory_read(memory, at, words->items + words->count, size))
        return false;
    words->count += size / sizeof(uint64_t);
    return true;
}

// Leaves argc, argv and the environment in `words`, and the vector in `values`, by type.
static bool read_stack(const struct thread *thread, word_list *words, uint64_t *values)
{
    const struct memory *memory = &thread->process->space->memory;
    size_t at = 1, vector = 0;

    for (unsigned lists = 2;; at += lists ? 1 : 2) {
        while (at + 2 > words->count) {
            if (!read_more(memory, thread->regs.rsp, words))
                return false;
        }
        if (lists && !words->items[at] && !--lists)
            vector = at-- + 1;
        else if (!lists && words->items[at] == AT_NULL)
            break;
        else if (!lists && words->items[at] < ENTRY_TYPES)
            values[words->items[at]] = words->items[at + 1];
    }
    words->count = vector;
    return true;
}

static void add_vector(word_list *words, const uint64_t *values)
{
    static const uint8_t types[] = {
        AT_SYSINFO_EHDR, AT_MINSIGSTKSZ, AT_HWCAP,  AT_PAGESZ, AT_CLKTCK, AT_PHDR,
        AT_PHENT,        AT_PHNUM,       AT_BASE,   AT_FLAGS,  AT_ENTRY,  AT_UID,
        AT_EUID,         AT_GID,         AT_EGID,   AT_SECURE, AT_RANDOM, AT_HWCAP2,
        AT_EXECFN,       AT_PLATFORM,    AT_EXECFD, AT_NULL,
    };

    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (values[types[i]] || (types[i] != AT_EXECFD && types[i] != AT_SYSINFO_EHDR)) {
            ARRAY_PUSH(*words, types[i]);
            ARRAY_PUSH(*words, values[types[i]]);
        }
    }
}

uint64_t first_stack_rewrite(struct thread *thread, uint64_t vdso)
{
    static const uint8_t zeros[ENTRY_TYPES * sizeof(Elf64_auxv_t)];
    const struct memory *memory = &thread->process->space->memory;
    uint64_t values[ENTRY_TYPES] = {0};
    word_list words = {0};

    if (read_stack(thread, &words, values)) {
        values[AT_SYSINFO_EHDR] = vdso ? vdso : values[AT_SYSINFO_EHDR];
        values[AT_MINSIGSTKSZ] = LEAST_SIGNAL_STACK;
        values[AT_HWCAP] = cpu_model_cpuid(thread->process->run->codes->isa, 1, 0).edx;
        values[AT_HWCAP2] = 0;
        add_vector(&words, values);

        // The kernel puts all this right under the random bytes, and aligns it to 16.
        size_t size = words.count * sizeof *words.items;
        uint64_t top = values[AT_RANDOM], bottom = (top - size) & -(uint64_t)16;

        if (bottom > thread->regs.rsp)
            memory_write(memory, thread->regs.rsp, zeros, bottom - thread->regs.rsp);
        memory_write(memory, bottom + size, zeros, top - (bottom + size));
        if (memory_write(memory, bottom, words.items, size)) {
            thread->regs.rsp = bottom;
            thread->regs_changed = true;
        }
    }
    ARRAY_FINISH(words);
    return values[AT_RANDOM];
}
