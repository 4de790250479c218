// Keeps what we know of an address space's code in step with the calls that change its mappings.
#pragma once

#include "engine/task/task.h"

// After any system call.
void mappings_follow_call(struct space *space, const struct system_call *call, uint64_t result,
                          bool failed);
