#include "engine/repeat/vdso.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include "engine/code/virtual_time.h"
#include "engine/task/own_calls.h"
#include "target/modules.h"

// In vdso_image.S.
extern const uint8_t vdso_image[], vdso_image_epoch[], vdso_image_end[];

static bool map_page(struct thread *thread, uint64_t address, int protection)
{
    const uint64_t arguments[6] = {address, PAGE_BYTES, protection,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1};

    return thread_inject(thread, SYS_mmap, arguments) == (long)address;
}

static bool set_epoch(const struct thread *thread, uint64_t epoch)
{
    uint64_t offset = (uintptr_t)vdso_image_epoch - (uintptr_t)vdso_image;

    return memory_write(&thread->process->space->memory, VDSO_ADDRESS + offset, &epoch,
                        sizeof epoch);
}

bool vdso_supply(struct thread *thread)
{
    struct memory *memory = &thread->process->space->memory;
    size_t size = (uintptr_t)vdso_image_end - (uintptr_t)vdso_image;

    modules_replace_vdso(memory->maps.modules, VDSO_ADDRESS, vdso_image, size);
    return map_page(thread, VDSO_ADDRESS, PROT_READ | PROT_EXEC) &&
           map_page(thread, SCRATCH_ADDRESS, PROT_READ) &&
           memory_write(memory, VDSO_ADDRESS, vdso_image, size) && set_epoch(thread, VIRTUAL_EPOCH);
}

void vdso_use_real_time(const struct thread *thread)
{
    set_epoch(thread, 0);
}

uint64_t vdso_put_scratch(const struct thread *thread, const void *bytes, size_t size)
{
    memory_write(&thread->process->space->memory, SCRATCH_ADDRESS, bytes, size);
    return SCRATCH_ADDRESS;
}
