// Chooses the addresses of new mappings. Even with no randomisation, the kernel's choice depends on
// the size of its vDSO and on its version's taste for huge pages.
#pragma once

#include "engine/task/task.h"

// Mappings go as high as they fit below this address, which is clear of what exec maps.
#define PLACEMENT_TOP UINT64_C(0x7ff000000000)

// For a new image.
void placement_begin(struct space *space);
// For a new thread, which may have a copy of its parent's address space.
void placement_inherit(struct space *space, const struct space *parent);

void placement_entered(struct thread *thread);
void placement_succeeded(struct thread *thread);
