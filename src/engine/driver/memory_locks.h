// mlockall() counts all of an address space against RLIMIT_MEMLOCK, which is often no larger than
// the cache. So the cache is out of the way for that call (see vacate.h), and is never locked.
#pragma once

#include "engine/task/task.h"

// After a settled thread's mlockall() or munlockall() has succeeded.
void memory_locks_follow_call(struct thread *thread);
