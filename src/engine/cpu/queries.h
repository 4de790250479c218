// Makes the instructions that run at their own address behave as on the run's CPU model. The cache
// declines all those that need it, so this serves both engines.
#pragma once

#include "engine/task/task.h"

// For a settled thread's next instruction, after path_log_begin. True if it was carried out at
// once; otherwise it is to be stepped.
bool queries_answer(struct thread *thread, struct code *code);
// Once a thread is settled after a step.
void queries_after_step(struct thread *thread);
