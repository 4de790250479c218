#include "engine/cpu/first_stack.h"

#include <elf.h>

#include "engine/cpu/cpu_model.h"

typedef ARRAY(uint64_t) word_list;

enum {
    ENTRY_TYPES = 64,
    // The kernel's signal frame has the host's size. It is 11,952 bytes with AMX.
    LEAST_SIGNAL_STACK = 12288,
};

// Reads the stack, a page at a time, until `words` has at least that many.
static bool read_words(const struct thread *thread, word_list *words, size_t count)
{
    while (words->count < count) {
        uint64_t at = thread->regs.rsp + words->count * sizeof(uint64_t);
        size_t size = PAGE_BYTES - at % PAGE_BYTES;

        ARRAY_RESERVE(*words, words->count + size / sizeof(uint64_t));
        if (!memory_read(&thread->process->space->memory, at, words->items + words->count, size))
            return false;
        words->count += size / sizeof(uint64_t);
    }
    return true;
}

// Moves the index `at` past a list of pointers and the NULL that ends it.
static bool skip_list(const struct thread *thread, word_list *words, size_t *at)
{
    do {
        if (!read_words(thread, words, *at + 1))
            return false;
    } while (words->items[(*at)++]);
    return true;
}

// Leaves argc, argv and the environment in `words`, and the vector in `values`, by type.
static bool read_stack(const struct thread *thread, word_list *words, uint64_t *values)
{
    size_t vector = 1; // past argc

    for (int lists = 2; lists--;) {
        if (!skip_list(thread, words, &vector))
            return false;
    }
    for (size_t at = vector; read_words(thread, words, at + 2); at += 2) {
        uint64_t type = words->items[at];

        if (type == AT_NULL) {
            words->count = vector;
            return true;
        }
        if (type < ENTRY_TYPES)
            values[type] = words->items[at + 1];
    }
    return false;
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
