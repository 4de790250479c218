// What a thread in the cache is told when it asks for a link, a lookup or a system call. serve.h
// says when.
#pragma once

#include "engine/cache/runtime/thread_context.h"

// Does what the context's request asks for, and returns the address to go on at. That is 0 if the
// thread has to be settled first, as it has for a flush.
uint64_t answer_for(struct thread_context *context);
