// What to do when every thread sleeps, with no deadline, for something that only another could do.
#pragma once

struct repeat;

// Says who waits for what, once. Kills the program, unless a signal or a process outside could
// still wake it.
void deadlock_report(struct repeat *repeat);
